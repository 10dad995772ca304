package main

import (
	"math"

	"github.com/sieveline/sieveline/train/kernels/generate/isa"
)

// The softmax runs down columns, so that each lane has its own maximum and sum
// and nothing is ever reduced across a register.
var (
	softmaxColumns         = kernel{"softmaxColumns", "x []float32, rows, cols, stride int, scale float32", emitSoftmax}
	softmaxColumnsBackward = kernel{
		"softmaxColumnsBackward", "d, p []float32, rows, cols, stride int, scale float32", emitSoftmaxBackward,
	}
)

func eachColumn(m *isa.Machine, body func(column)) {
	stride := m.Bytes("stride")
	m.WithoutDenormals(func() { columns(m, m.Arg("cols"), stride, body) })
}

func (c column) top(matrix string) isa.Reg { return c.enter(c.Pointer(matrix)) }

func (c column) down(body func(rows int)) { c.Steps(c.Arg("rows"), []int{rowsAtOnce, 1}, body) }

func emitSoftmax(m *isa.Machine) {
	eachColumn(m, func(c column) {
		greatest, sum := m.Constant(1, float32(math.Inf(-1))), m.Constant(1, 0)
		m.Scope(func() {
			from := c.top("x")
			c.down(func(rows int) { m.Max(greatest, greatest, m.Fold(c.read(from, rows), 1, m.Max)) })
		})
		// The shift's rounding is the same for the whole column, and so cancels in the division.
		shift := greatest
		m.Scope(func() {
			m.Mul(shift, greatest, m.Scalar("scale"))
			m.Sub(shift, m.Constant(1, 0), shift)
		})
		m.Scope(func() {
			from, to := c.top("x"), c.top("x")
			c.down(func(rows int) {
				x := c.read(from, rows)
				m.Scope(func() { m.MulAdd(x, x, m.Scalar("scale"), shift) })
				exp2(m, x)
				c.write(to, x)
				m.Add(sum, sum, m.Fold(x, 1, m.Add))
			})
		})
		m.Div(sum, m.Constant(1, 1), sum)
		from, to := c.top("x"), c.top("x")
		c.down(func(rows int) {
			x := c.read(from, rows)
			m.Mul(x, x, sum)
			c.write(to, x)
		})
	})
}

func emitSoftmaxBackward(m *isa.Machine) {
	scale := m.Scalar("scale")
	eachColumn(m, func(c column) {
		dot := m.Constant(rowsAtOnce, 0)
		m.Scope(func() {
			d, p := c.top("d"), c.top("p")
			c.down(func(rows int) { m.MulAdd(dot[:rows], c.read(d, rows), c.read(p, rows), dot) })
		})
		dot = m.Fold(dot, 1, m.Add)
		from, to, p := c.top("d"), c.top("d"), c.top("p")
		c.down(func(rows int) {
			d := c.read(from, rows)
			m.Sub(d, d, dot)
			m.Mul(d, d, c.read(p, rows))
			m.Mul(d, d, scale)
			c.write(to, d)
		})
	})
}
