package main

import (
	"math"

	"github.com/sieveline/sieveline/train/kernels/generate/isa"
)

// exp2Polynomial approximates 2^x on [-1/2, 1/2], highest power first. It is the fit of degree 5
// with constant term 1 whose greatest relative error is least, at 9e-8.
var exp2Polynomial = []float32{0.00132647313, 0.00967151275, 0.0555073373, 0.240222421, 0.693146978, 1}

// exp2 replaces x < 127 by 2^x, which is exactly zero from -126.5 down.
func exp2(m *isa.Machine, x isa.Vec) {
	const mantissaBits, exponentBias = 23, 127
	m.Scope(func() {
		power, fraction, constant := m.Vec(len(x)), m.Vec(len(x)), m.Vec(1)
		m.Fill(constant, -exponentBias)
		m.Max(x, constant, x)

		// Adding 1.5 * 2^23 rounds x to an integer, which lands in the lowest bits.
		m.Fill(constant, 3<<(mantissaBits-1)+exponentBias)
		m.Add(power, x, constant)
		m.Sub(fraction, power, constant)
		m.Sub(fraction, x, fraction)
		m.ShiftLeft(power, mantissaBits)

		m.Fill(constant, exp2Polynomial[0])
		m.Move(x, constant)
		for _, coefficient := range exp2Polynomial[1:] {
			m.Fill(constant, coefficient)
			m.MulAdd(x, x, fraction, constant)
		}
		m.Mul(x, x, power)
	})
}

var exponentials = kernel{"exponentials", "dst, x, results []float32", func(m *isa.Machine) {
	dst, x, results := m.Pointer("dst"), m.Pointer("x"), m.Pointer("results")
	widths, shift, sum := []int{rowsAtOnce, 1}, m.Vec(1), m.Constant(1, 0)
	m.Broadcast(shift, isa.At(x))
	m.Scope(func() {
		// Measured from the first element, the zeros past the end of the row are harmless.
		excess := m.Constant(1, 0)
		m.Sweep(m.Len("x"), widths, func(s isa.Span) {
			v := s.Read(x)
			m.Sub(v, v, shift)
			s.Trim(v)
			m.Max(excess, excess, m.Fold(v, 1, m.Max))
		})
		m.MaxLanes(excess)
		m.Add(shift, shift, excess)
	})
	m.WithoutDenormals(func() {
		m.Sweep(m.Len("x"), widths, func(s isa.Span) {
			v := s.Read(x)
			m.Sub(v, v, shift)
			m.Scope(func() { m.Mul(v, v, m.Constant(1, math.Log2E)) })
			exp2(m, v)
			s.Trim(v)
			s.Write(dst, v)
			m.Add(sum, sum, m.Fold(v, 1, m.Add))
		})
	})
	m.SumLanes(sum)
	m.StoreScalar(isa.At(results), shift)
	m.StoreScalar(isa.At(results).Plus(isa.FloatBytes), sum)
}}
