package main

import "github.com/sieveline/sieveline/train/kernels/generate/isa"

var (
	copyRows = kernel{"copyRows", "dst, src []float32, rows, cols, dstStride, srcStride int", emitCopyRows}
	sumRows  = kernel{"sumRows", "dst, x []float32, rows, cols, stride int, scale float32", emitSumRows}
)

func emitCopyRows(m *isa.Machine) {
	dstStride, srcStride := m.Bytes("dstStride"), m.Bytes("srcStride")
	m.Sweep(m.Arg("cols"), []int{4, 2, 1}, func(s isa.Span) {
		dst, src := m.Pointer("dst"), m.Pointer("src")
		m.Repeat(m.Arg("rows"), func() {
			s.Write(dst, s.Read(src))
			m.Advance(dst, dstStride)
			m.Advance(src, srcStride)
		})
	})
}

func emitSumRows(m *isa.Machine) {
	dst, stride := m.Pointer("dst"), m.Bytes("stride")
	m.Sweep(m.Arg("cols"), []int{4, 2, 1}, func(s isa.Span) {
		const chains = 2
		sums, x, row := m.Constant(chains*s.Vectors, 0), m.Pointer("x"), s.Vec()
		m.Steps(m.Arg("rows"), []int{chains, 1}, func(rows int) {
			for i := range rows {
				s.Load(row, s.In(x))
				m.Add(sums.Part(i, s.Vectors), sums.Part(i, s.Vectors), row)
				m.Advance(x, stride)
			}
		})
		sum := m.Fold(sums, s.Vectors, m.Add)
		s.Load(row, s.In(dst))
		m.MulAdd(sum, sum, m.Scalar("scale"), row)
		s.Write(dst, sum)
	})
}
