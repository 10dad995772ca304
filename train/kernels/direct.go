package kernels

// Direct is the shape of a product C = A·B whose operands lie in the cache as they are. Where such
// products are many and tiny, describing each as a Product would take longer than computing it.
type Direct struct {
	Rows, Cols, Depth int
	// The strides lead from one row to the next. AStep leads from one of A's columns to the next.
	CStride, AStride, AStep, BStride int
}

// MultiplyDirect overwrites c with the product, or adds the product to it.
func (l Level) MultiplyDirect(s *Direct, c, a, b []float32, accumulate bool) {
	c = c[:extent(s.Rows, s.Cols, s.CStride, 1)]
	a = a[:extent(s.Rows, s.Depth, s.AStride, s.AStep)]
	b = b[:extent(s.Depth, s.Cols, s.BStride, 1)]
	var addend []float32
	if accumulate {
		addend = c
	}
	l.multiply(c, a, b, nil, addend, nil, s.Rows, s.Cols, s.Depth, s.CStride, s.AStride, s.AStep, s.BStride, 0)
}

const portablePanel = 64

func multiplyPortable(c, a, b, bias, addend, gate []float32, rows, cols, depth, cStride, aStride, aStep, bStride, relu int) {
	var buffer [portablePanel]float32
	for col := 0; col < cols; col += len(buffer) {
		sums := buffer[:min(len(buffer), cols-col)]
		for row := range rows {
			clear(sums)
			copy(sums, from(bias, col))
			for k := range depth {
				element := a[row*aStride+k*aStep]
				for j, v := range b[k*bStride+col:][:len(sums)] {
					sums[j] += element * v
				}
			}
			corner := row*cStride + col
			if addend != nil {
				addPortable(sums, sums, addend[corner:])
			}
			if relu != 0 {
				rectifyPortable(sums)
			}
			if gate != nil {
				keepWherePositivePortable(sums, sums, gate[corner:])
			}
			copy(c[corner:], sums)
		}
	}
}
