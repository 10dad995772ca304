package kernels

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

func random(rows, cols int) Matrix {
	m := Dense(make([]float32, rows*cols), rows, cols)
	for i := range m.Data {
		m.Data[i] = rand.Float32()
	}
	return m
}

// reportRate reports the rate of work in its fastest round, which other programs have disturbed least,
// and that rate as a share of the core's peak.
func reportRate(b *testing.B, level Level, operations int, work func()) {
	const roundOperations = 1e7
	repeats, rate, peak := 1+int(roundOperations/float64(operations)), 0.0, 0.0
	for b.Loop() {
		start := time.Now()
		for range repeats {
			work()
		}
		rate = max(rate, float64(repeats*operations)/float64(time.Since(start)))
		start = time.Now()
		peak = max(peak, float64(level.Saturate(20_000))/float64(time.Since(start)))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(rate, "GFLOP/s")
	b.ReportMetric(peak, "peak-GFLOP/s")
	b.ReportMetric(100*rate/peak, "%-of-peak")
}

// BenchmarkMultiply times the three products of a linear layer with the given rows, inputs and outputs.
func BenchmarkMultiply(b *testing.B) {
	level, err := Choose()
	if err != nil {
		b.Fatal(err)
	}
	m := NewMultiplier(level)
	for _, s := range [][3]int{
		{15, 32, 32}, {96, 16, 144}, {96, 32, 288}, {400, 32, 128}, {333, 50, 77},
		{401, 256, 256}, {401, 256, 1024}, {401, 1024, 256}, {3208, 256, 1024},
	} {
		x, weight, y := random(s[0], s[1]), random(s[1], s[2]), random(s[0], s[2])
		dx, dWeight, dy := random(s[0], s[1]), random(s[1], s[2]), random(s[0], s[2])
		for i, p := range []*Product{
			{C: y, A: x, B: weight},
			{C: dx, A: dy, B: weight, TransposeB: true},
			{C: dWeight, A: x, B: dy, TransposeA: true, Addend: dWeight.Data},
		} {
			b.Run(fmt.Sprintf("%dx%dx%d/%s", s[0], s[1], s[2], []string{"NN", "NT", "TN"}[i]), func(b *testing.B) {
				reportRate(b, level, 2*s[0]*s[1]*s[2], func() { m.Multiply(p) })
			})
		}
	}
}
