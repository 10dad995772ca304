package ops

// Patch locates the part of a feature map that a one-hot image can make non-zero, after some
// convolutions without bias. Only that part is stored: Size×Size cells for each example, one cell a
// row and one channel a column. Its place in the map follows from the point (m, n) of the single 1.
//
// A stored cell is live if it lies inside the map and within the point's reach. The others hold
// zero, and so do their gradients.
type Patch struct {
	Size   int
	Extent [2]int // the height and width of the whole map
	// Along each axis, a point p reaches the cells ⌊(p − Before)/2^Halvings⌋ to ⌊(p + After)/2^Halvings⌋.
	Before, After, Halvings int
}

// Point is the patch of the one-hot image itself.
func Point(height, width int) Patch { return Patch{Size: 1, Extent: [2]int{height, width}} }

// Convolved is the patch after a convolution with an odd kernel, padding kernel/2, and stride 1 or 2.
func (p Patch) Convolved(kernel, stride int) Patch {
	pad := kernel / 2
	return Patch{
		Size:     (p.Size-1+2*pad)/stride + 1,
		Extent:   [2]int{(p.Extent[0]-1)/stride + 1, (p.Extent[1]-1)/stride + 1},
		Before:   p.Before + (pad-stride+1)<<p.Halvings,
		After:    p.After + pad<<p.Halvings,
		Halvings: p.Halvings + stride - 1,
	}
}

// Cells is the number of rows that one example takes.
func (p Patch) Cells() int { return p.Size * p.Size }

// Span places a patch along one axis, in the map's coordinates.
type Span struct {
	Origin int // the first stored cell, which may be negative
	Lo, Hi int // the live cells, half-open
}

// Span places the patch along axis 0 or 1, given the point's coordinate on that axis.
func (p Patch) Span(axis, point int) Span {
	origin := (point - p.Before) >> p.Halvings
	return Span{origin, max(origin, 0), min((point+p.After)>>p.Halvings+1, p.Extent[axis])}
}

// Placed is a patch at one example's point.
type Placed struct {
	Rows, Cols  Span
	size, first int
}

// Place locates the patch of one example.
func (p Patch) Place(points *Tensor, example int) Placed {
	point := points.Ints[example*points.Cols:]
	return Placed{p.Span(0, int(point[0])), p.Span(1, int(point[1])), p.Size, example * p.Cells()}
}

// Row is the tensor row that stores cell (i, j) of the map.
func (p Placed) Row(i, j int) int { return p.first + (i-p.Rows.Origin)*p.size + j - p.Cols.Origin }

func (p Placed) eachLive(visit func(i, j int)) {
	for i := p.Rows.Lo; i < p.Rows.Hi; i++ {
		for j := p.Cols.Lo; j < p.Cols.Hi; j++ {
			visit(i, j)
		}
	}
}

// eachTap visits the live cells of the input that a convolution's output cell (i, j) reads.
func (p Placed) eachTap(i, j, kernel, stride int, visit func(row, tap int)) {
	top, left := i*stride-kernel/2, j*stride-kernel/2
	for y := max(top, p.Rows.Lo); y < min(top+kernel, p.Rows.Hi); y++ {
		for x := max(left, p.Cols.Lo); x < min(left+kernel, p.Cols.Hi); x++ {
			visit(p.Row(y, x), (y-top)*kernel+x-left)
		}
	}
}
