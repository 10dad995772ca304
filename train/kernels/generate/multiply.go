package main

import "github.com/sieveline/sieveline/train/kernels/generate/isa"

var multiply = kernel{
	"multiply",
	"c, a, b, bias, addend, gate []float32, rows, cols, depth, cStride, aStride, aStep, bStride, relu int",
	emitMultiply,
}

const (
	// tileHeight rows of two vectors are enough sums to keep two pipelined multipliers busy.
	tileHeight = 6
	// fastHeight is the least height that is not held up by the multiplier's latency.
	fastHeight = 4
	// longDepth is the depth from which a tile takes long enough to hide a prefetch,
	// and the stall that a tall tile's burst of stores causes.
	longDepth = 48
	cacheLine = 64
)

// panel is a strip of columns of the product, worked through in tiles from the top down.
// Each element is one chain of multiply-adds in order of depth, whichever tile it falls in.
type panel struct {
	*isa.Machine
	span           isa.Span
	aTile, cOffset isa.Reg
	// Strides in bytes. With its multiples by 3 and 5, aStride reaches six rows from one pointer.
	aStride, aStride3, aStride5, aStep, bStride isa.Reg
}

func emitMultiply(m *isa.Machine) {
	p := panel{Machine: m, aStride: m.Bytes("aStride"), aStep: m.Bytes("aStep"), bStride: m.Bytes("bStride")}
	p.aStride3, p.aStride5 = m.Reg(), m.Reg()
	m.Address(p.aStride3, isa.Indexed(p.aStride, p.aStride, 2))
	m.Address(p.aStride5, isa.Indexed(p.aStride, p.aStride, 4))

	// A tile needs registers for its sums, a row of b and an element of a.
	widths := []int{4, 2}
	for (tileHeight+1)*widths[0]+1 > m.FreeVectors() {
		widths = widths[1:]
	}
	m.WithoutDenormals(func() {
		m.Sweep(m.Arg("cols"), widths, func(s isa.Span) {
			p.span, p.aTile, p.cOffset = s, m.Pointer("a"), m.Copy(s.Offset)
			p.tiles()
		})
	})
}

// tiles covers the rows. It takes a tall tile only where that leaves no rows or a fast tile,
// so that 15 rows become 6 + 5 + 4.
func (p panel) tiles() {
	rows, short := p.Arg("rows"), p.NewLabel("short")
	if p.span.Vectors > 1 {
		p.Scope(func() { p.JumpIf(p.Arg("depth"), isa.Below, longDepth, short) })
	}
	for height := tileHeight; height > 0; height-- {
		if height == fastHeight {
			p.Place(short)
		}
		test, take, next := p.NewLabel("test"), p.NewLabel("tile"), p.NewLabel("lower")
		p.Place(test)
		if height > fastHeight {
			p.JumpIf(rows, isa.Equal, height, take)
			p.JumpIf(rows, isa.Below, height+fastHeight, next)
			p.Place(take)
		} else {
			p.JumpIf(rows, isa.Below, height, next)
		}
		p.Scope(func() { p.tile(height) })
		p.Increase(rows, -height)
		p.Jump(test)
		p.Place(next)
	}
}

func (p panel) tile(height int) {
	sums := p.Constant(height*p.span.Vectors, 0)
	p.IfGiven("bias", func() { p.Move(sums, p.span.Read(p.Pointer("bias"))) })
	p.IfAtLeast(func() isa.Reg { return p.Arg("depth") }, longDepth, func() { p.prefetch(sums) })
	p.Scope(func() { p.accumulate(sums) })
	p.finish(sums)

	step := p.Int(height)
	p.Multiply(step, p.aStride)
	p.Advance(p.aTile, step)
	p.Set(step, height)
	p.Multiply(step, p.Bytes("cStride"))
	p.Advance(p.cOffset, step)
}

func (p panel) accumulate(sums isa.Vec) {
	a, b := p.Copy(p.aTile), p.Pointer("b")
	p.Advance(b, p.span.Offset)
	aRows := [tileHeight]isa.Addr{
		isa.At(a), isa.Indexed(a, p.aStride, 1), isa.Indexed(a, p.aStride, 2),
		isa.Indexed(a, p.aStride3, 1), isa.Indexed(a, p.aStride, 4), isa.Indexed(a, p.aStride5, 1),
	}
	bRow, element := p.span.Vec(), p.Vec(1)
	p.Repeat(p.Arg("depth"), func() {
		p.span.Load(bRow, isa.At(b))
		for i := range len(sums) / len(bRow) {
			row := sums.Part(i, len(bRow))
			p.Broadcast(element, aRows[i])
			p.MulAdd(row, element, bRow, row)
		}
		p.Advance(a, p.aStep)
		p.Advance(b, p.bStride)
	})
}

func (p panel) finish(sums isa.Vec) {
	combine := func(matrix string, op func(row, other isa.Vec)) {
		p.IfGiven(matrix, func() {
			other := p.span.Vec()
			p.eachRow(matrix, sums, func(at isa.Addr, row isa.Vec) {
				p.span.Load(other, at)
				op(row, other)
			})
		})
	}
	combine("addend", func(row, addend isa.Vec) { p.Add(row, row, addend) })
	p.IfAtLeast(func() isa.Reg { return p.Arg("relu") }, 1, func() { p.Max(sums, p.Constant(1, 0), sums) })
	combine("gate", p.KeepWherePositive)
	p.eachRow("c", sums, p.span.Store)
}

func (p panel) prefetch(sums isa.Vec) {
	for _, matrix := range []string{"c", "addend", "gate"} {
		p.IfGiven(matrix, func() {
			p.eachRow(matrix, sums, func(at isa.Addr, row isa.Vec) {
				for offset := 0; offset < len(row)*p.Lanes()*isa.FloatBytes; offset += cacheLine {
					p.Prefetch(at.Plus(offset))
				}
			})
		})
	}
}

// eachRow walks the tile's rows in a matrix that is laid out like c.
func (p panel) eachRow(matrix string, sums isa.Vec, body func(at isa.Addr, row isa.Vec)) {
	p.Scope(func() {
		pointer, stride := p.Pointer(matrix), p.Bytes("cStride")
		step := p.cOffset
		for i := range len(sums) / p.span.Vectors {
			p.Advance(pointer, step)
			body(isa.At(pointer), sums.Part(i, p.span.Vectors))
			step = stride
		}
	})
}

var peak = kernel{"peak", "rounds int", func(m *isa.Machine) {
	const perRound = 24
	chains := perRound
	for chains >= m.FreeVectors() {
		chains /= 2
	}
	sums, factor := m.Constant(chains, 1), m.Constant(1, 1.0/1024)
	m.Repeat(m.Arg("rounds"), func() {
		for range perRound / chains {
			m.MulAdd(sums, factor, factor, sums)
		}
	})
}}
