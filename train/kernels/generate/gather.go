package main

import "github.com/sieveline/sieveline/train/kernels/generate/isa"

var (
	gatherSum  = kernel{"gatherSum", "dst, table []float32, ids []int32, rows, cols, bag, tableRows int", emitGatherSum}
	scatterAdd = kernel{"scatterAdd", "table, src []float32, ids []int32, rows, cols, bag, tableRows int", emitScatterAdd}
)

const (
	indexBytes = 4
	idsAtOnce  = 4
)

// bag walks the ids that belong to one row of a matrix, within one span of the table's columns.
type bag struct {
	*isa.Machine
	span                          isa.Span
	single                        bool // bags of one id get code of their own, without the inner loop
	row                           isa.Reg
	ids, table, tableRows, stride isa.Reg
}

func eachBag(m *isa.Machine, matrix string, body func(bag)) {
	b := bag{Machine: m, tableRows: m.Arg("tableRows"), stride: m.Bytes("cols")}
	walk := func() {
		m.Sweep(m.Arg("cols"), []int{4, 2, 1}, func(s isa.Span) {
			b.span, b.row, b.ids, b.table = s, m.Pointer(matrix), m.Pointer("ids"), m.Pointer("table")
			m.Advance(b.table, s.Offset)
			m.Repeat(m.Arg("rows"), func() {
				body(b)
				m.Advance(b.row, b.stride)
			})
		})
	}
	done := m.NewLabel("done")
	m.IfAtLeast(func() isa.Reg { return m.Arg("bag") }, 2, func() {
		walk()
		m.Jump(done)
	})
	b.single = true
	walk()
	m.Place(done)
}

// each passes on the addresses of the bag's rows in the table, a few in each turn of the loop.
func (b bag) each(body func(turn int, at isa.Addr)) {
	take := func(count int) {
		id := b.Reg()
		for turn := range count {
			b.LoadIndex(id, isa.At(b.ids).Plus(turn*indexBytes))
			b.IfBelow(id, b.tableRows, func() {
				b.Multiply(id, b.stride)
				b.Advance(id, b.table)
				body(turn, isa.At(id))
			})
		}
		b.Increase(b.ids, count*indexBytes)
	}
	if b.single {
		take(1)
		return
	}
	b.Steps(b.Arg("bag"), []int{idsAtOnce, 1}, take)
}

func emitGatherSum(m *isa.Machine) {
	eachBag(m, "dst", func(b bag) {
		if b.single {
			row := m.Constant(b.span.Vectors, 0)
			b.each(func(_ int, at isa.Addr) { b.span.Load(row, at) })
			b.span.Write(b.row, row)
			return
		}
		const chains = 2
		sums, entry := m.Constant(chains*b.span.Vectors, 0), b.span.Vec()
		b.each(func(turn int, at isa.Addr) {
			sum := sums.Part(turn%chains, len(entry))
			b.span.Load(entry, at)
			m.Add(sum, sum, entry)
		})
		b.span.Write(b.row, m.Fold(sums, len(entry), m.Add))
	})
}

func emitScatterAdd(m *isa.Machine) {
	eachBag(m, "src", func(b bag) {
		src, entry := b.span.Read(b.row), b.span.Vec()
		b.each(func(_ int, at isa.Addr) {
			b.span.Load(entry, at)
			m.Add(entry, entry, src)
			b.span.Store(at, entry)
		})
	})
}
