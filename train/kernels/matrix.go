package kernels

// Matrix is a view of floats in which row i starts at Data[i*Stride]. It has at least one row and column.
type Matrix struct {
	Data               []float32
	Rows, Cols, Stride int
}

// Dense views data as a matrix with no gaps between its rows.
func Dense(data []float32, rows, cols int) Matrix { return Matrix{data, rows, cols, cols} }

// Block is the part of m with the given corner and size.
func (m Matrix) Block(row, col, rows, cols int) Matrix {
	return Matrix{m.Data[row*m.Stride+col:], rows, cols, m.Stride}
}

// Row returns row i.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Cols] }

// floats returns the memory that m spans. Assembly checks no bounds, so every operand passes through here.
func (m *Matrix) floats() []float32 {
	return m.Data[:extent(m.Rows, m.Cols, m.Stride, 1)]
}

// extent is the number of floats from a matrix's first element to its last, given the distances to the next row and column.
func extent(rows, cols, stride, step int) int {
	if (rows-1)|(cols-1)|stride|step < 0 {
		panic("kernels: a matrix is empty or has a negative stride")
	}
	return (rows-1)*stride + (cols-1)*step + 1
}

func (m *Matrix) mustBe(rows, cols int) {
	if m.Rows != rows || m.Cols != cols {
		panic("kernels: the sizes of two matrices do not fit")
	}
}

// Copy is dst = src. A src with stride 0 repeats one row.
func (l Level) Copy(dst, src Matrix) {
	dst.mustBe(src.Rows, src.Cols)
	l.copyRows(dst.floats(), src.floats(), src.Rows, src.Cols, dst.Stride, src.Stride)
}

func copyRowsPortable(dst, src []float32, rows, cols, dstStride, srcStride int) {
	for i := range rows {
		copy(dst[i*dstStride:][:cols], src[i*srcStride:])
	}
}

// Transpose is dst = srcᵀ. The two must not overlap.
func (l Level) Transpose(dst, src Matrix) {
	dst.mustBe(src.Cols, src.Rows)
	to, from := dst.floats(), src.floats()
	height, width := levels[l].lanes, 4
	if l == Portable || src.Rows < height || src.Cols < width {
		transposePortable(to, from, src.Rows, src.Cols, dst.Stride, src.Stride)
		return
	}
	// The assembly moves whole blocks only. Blocks that end at the last row or column overlap their neighbours.
	move := func(row, col, rows, cols int) {
		l.transpose(to[col*dst.Stride+row:], from[row*src.Stride+col:], rows, cols, dst.Stride, src.Stride)
	}
	moveRows := func(row, rows int) {
		move(row, 0, rows, src.Cols)
		if src.Cols%width != 0 {
			move(row, src.Cols-width, rows, width)
		}
	}
	moveRows(0, src.Rows)
	if src.Rows&(height-1) != 0 {
		moveRows(src.Rows-height, height)
	}
}

func transposePortable(dst, src []float32, rows, cols, dstStride, srcStride int) {
	for i := range rows {
		for j, v := range src[i*srcStride:][:cols] {
			dst[j*dstStride+i] = v
		}
	}
}

// SumRows adds to dst the sum of x's rows, times scale.
func (l Level) SumRows(dst []float32, x Matrix, scale float32) {
	l.sumRows(dst[:x.Cols], x.floats(), x.Rows, x.Cols, x.Stride, scale)
}

func sumRowsPortable(dst, x []float32, rows, cols, stride int, scale float32) {
	for i := range rows {
		for j, v := range x[i*stride:][:cols] {
			dst[j] += scale * v
		}
	}
}
