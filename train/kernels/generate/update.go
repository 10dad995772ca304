package main

import "github.com/sieveline/sieveline/train/kernels/generate/isa"

var drain = kernel{"drain", "dst, src []float32, keep, scale float32", func(m *isa.Machine) {
	dst, src := m.Pointer("dst"), m.Pointer("src")
	keep, scale, zeros := m.Scalar("keep"), m.Scalar("scale"), m.Constant(4, 0)
	m.WithoutDenormals(func() {
		m.Sweep(m.Len("dst"), []int{len(zeros), 1}, func(s isa.Span) {
			sum := s.Read(dst)
			m.Mul(sum, sum, keep)
			m.MulAdd(sum, s.Read(src), scale, sum)
			s.Write(dst, sum)
			s.Write(src, zeros[:s.Vectors])
		})
	})
}}

var sumSquares = kernel{"sumSquares", "total, x []float32", func(m *isa.Machine) {
	x, sums := m.Pointer("x"), m.Constant(4, 0)
	m.WithoutDenormals(func() {
		m.Sweep(m.Len("x"), []int{len(sums), 1}, func(s isa.Span) {
			v := s.Read(x)
			m.MulAdd(sums[:len(v)], v, v, sums)
		})
	})
	sum := m.Fold(sums, 1, m.Add)
	m.SumLanes(sum)
	m.StoreScalar(isa.At(m.Pointer("total")), sum)
}}

var adamW = kernel{
	"adamW",
	"weights, grads, mean, square []float32, scale, keepMean, takeMean, keepSquare, takeSquare, epsilon, keep, step, tiny float32",
	emitAdamW,
}

func emitAdamW(m *isa.Machine) {
	weights, grads, mean, square := m.Pointer("weights"), m.Pointer("grads"), m.Pointer("mean"), m.Pointer("square")
	keepMean, takeMean := m.Scalar("keepMean"), m.Scalar("takeMean")
	keepSquare, takeSquare := m.Scalar("keepSquare"), m.Scalar("takeSquare")
	epsilon, keep, step, tiny, zero := m.Scalar("epsilon"), m.Scalar("keep"), m.Scalar("step"), m.Scalar("tiny"), m.Constant(1, 0)
	m.WithoutDenormals(func() {
		m.Sweep(m.Len("weights"), []int{1}, func(s isa.Span) {
			blend := func(row isa.Reg, keep, value, take isa.Vec) isa.Vec {
				v := s.Read(row)
				m.Mul(v, v, keep)
				m.MulAdd(v, value, take, v)
				return v
			}
			writeMoment := func(row isa.Reg, moment isa.Vec) {
				kept, excess := s.Vec(), s.Vec()
				m.Sub(excess, zero, moment)
				m.Max(excess, excess, moment)
				m.Sub(excess, excess, tiny)
				m.Move(kept, moment)
				m.KeepWherePositive(kept, excess)
				s.Write(row, kept)
			}
			g := s.Read(grads)
			s.Write(grads, zero)
			m.Scope(func() { m.Mul(g, g, m.Scalar("scale")) })
			direction := blend(mean, keepMean, g, takeMean)
			m.Scope(func() { writeMoment(mean, direction) })
			m.Mul(g, g, g)
			size := blend(square, keepSquare, g, takeSquare)
			m.Scope(func() { writeMoment(square, size) })
			m.Sqrt(size, size)
			m.Add(size, size, epsilon)
			m.Div(direction, direction, size)
			s.Write(weights, blend(weights, keep, direction, step))
		})
	})
}
