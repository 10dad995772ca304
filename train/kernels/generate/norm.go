package main

import "github.com/sieveline/sieveline/train/kernels/generate/isa"

var (
	layerNorm = kernel{
		"layerNorm", "y, x, gain, bias []float32, rows, cols int, perCol, epsilon float32", emitLayerNorm,
	}
	layerNormBackward = kernel{
		"layerNormBackward",
		"dx, dGain, dBias, dy, x, gain []float32, rows, cols int, perCol, epsilon float32",
		emitLayerNormBackward,
	}
)

// band is a few rows that are normalised together, with a register each for every statistic.
type band struct {
	*isa.Machine
	rows           int
	offset, stride isa.Reg
	mean           isa.Vec
}

func eachBand(m *isa.Machine, height int, body func(band)) {
	offset, stride := m.Int(0), m.Bytes("cols")
	m.Steps(m.Arg("rows"), []int{height, 1}, func(rows int) {
		b := band{m, rows, offset, stride, m.Constant(rows, 0)}
		b.across(func(c column) { m.Add(b.mean, b.mean, b.read(c, "x")) })
		b.average(b.mean)
		body(b)
		for range rows {
			m.Advance(offset, stride)
		}
	})
}

func (b band) across(body func(column)) {
	b.Scope(func() { columns(b.Machine, b.Arg("cols"), b.stride, body) })
}

func (b band) cursor(c column, matrix string) isa.Reg {
	cursor := b.Pointer(matrix)
	b.Advance(cursor, b.offset)
	return c.enter(cursor)
}

func (b band) read(c column, matrix string) isa.Vec { return c.read(b.cursor(c, matrix), b.rows) }

func (b band) centred(c column) isa.Vec {
	x := b.read(c, "x")
	b.Sub(x, x, b.mean)
	for i := range x {
		c.span.Trim(x.Part(i, 1))
	}
	return x
}

// average turns each register's partial sums into the mean over the row.
func (b band) average(sums isa.Vec) {
	b.SumLanes(sums)
	b.Scope(func() { b.Mul(sums, sums, b.Scalar("perCol")) })
}

// inverseDeviation turns partial sums of squares into 1 / √(variance + ε).
func (b band) inverseDeviation(squares isa.Vec) isa.Vec {
	b.average(squares)
	b.Scope(func() {
		b.Add(squares, squares, b.Scalar("epsilon"))
		b.Sqrt(squares, squares)
		b.Div(squares, b.Constant(1, 1), squares)
	})
	return squares
}

func emitLayerNorm(m *isa.Machine) {
	eachBand(m, rowsAtOnce, func(b band) {
		squares := m.Constant(b.rows, 0)
		b.across(func(c column) {
			x := b.centred(c)
			m.MulAdd(squares, x, x, squares)
		})
		scale := b.inverseDeviation(squares)
		b.across(func(c column) {
			y := b.centred(c)
			m.Mul(y, y, scale)
			m.MulAdd(y, y, c.span.Read(m.Pointer("gain")), c.span.Read(m.Pointer("bias")))
			c.write(b.cursor(c, "y"), y)
		})
	})
}

// With g = dy * gain and x̂ the normalised row, dx = (g - mean(g) - x̂ * mean(g * x̂)) / deviation.
func emitLayerNormBackward(m *isa.Machine) {
	eachBand(m, rowsAtOnce/2, func(b band) {
		squares, shift, slope := m.Constant(b.rows, 0), m.Constant(b.rows, 0), m.Constant(b.rows, 0)
		b.across(func(c column) {
			x, g := b.centred(c), b.read(c, "dy")
			m.Mul(g, g, c.span.Read(m.Pointer("gain")))
			m.MulAdd(squares, x, x, squares)
			m.Sub(shift, shift, g)
			m.MulAdd(slope, g, x, slope)
		})
		scale := b.inverseDeviation(squares)
		b.average(shift)
		b.average(slope)
		m.Mul(slope, slope, scale)
		m.Scope(func() { m.Sub(slope, m.Constant(1, 0), slope) })

		b.across(func(c column) {
			x, dx := b.centred(c), m.Vec(b.rows)
			m.Mul(x, x, scale)
			m.MulAdd(dx, x, slope, shift)
			m.Scope(func() {
				dy := b.read(c, "dy")
				m.Scope(func() { m.MulAdd(dx, dy, c.span.Read(m.Pointer("gain")), dx) })
				m.Mul(x, x, dy)
				c.accumulate("dGain", x)
				c.accumulate("dBias", dy)
			})
			m.Mul(dx, dx, scale)
			c.write(b.cursor(c, "dx"), dx)
		})
	})
}
