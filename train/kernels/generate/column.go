package main

import "github.com/sieveline/sieveline/train/kernels/generate/isa"

// rowsAtOnce is the number of rows whose chains of dependent instructions are interleaved.
const rowsAtOnce = 4

// column is one vector's width of a matrix. Its groups of registers hold one row each.
type column struct {
	*isa.Machine
	span   isa.Span
	stride isa.Reg
}

func columns(m *isa.Machine, count, stride isa.Reg, body func(column)) {
	m.Sweep(count, []int{1}, func(s isa.Span) { body(column{m, s, stride}) })
}

// enter moves a cursor from the start of a row to the column.
func (c column) enter(cursor isa.Reg) isa.Reg {
	c.Advance(cursor, c.span.Offset)
	return cursor
}

// read returns the next rows, and moves the cursor past them.
func (c column) read(cursor isa.Reg, rows int) isa.Vec {
	v := c.Vec(rows)
	for i := range v {
		c.span.Load(v.Part(i, 1), isa.At(cursor))
		c.Advance(cursor, c.stride)
	}
	return v
}

// write stores the next rows, and moves the cursor past them.
func (c column) write(cursor isa.Reg, v isa.Vec) {
	for i := range v {
		c.span.Store(isa.At(cursor), v.Part(i, 1))
		c.Advance(cursor, c.stride)
	}
}

// accumulate adds the sum of v's rows to the column's place in a slice argument. It overwrites v.
func (c column) accumulate(name string, v isa.Vec) {
	c.Scope(func() {
		row, sum := c.Pointer(name), c.Fold(v, 1, c.Add)
		c.Add(sum, sum, c.span.Read(row))
		c.span.Write(row, sum)
	})
}
