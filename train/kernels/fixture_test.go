package kernels

import (
	"math"
	"math/rand/v2"
	"testing"
)

// fixture draws operands. Two with one seed draw the same values.
type fixture struct {
	*rand.Rand
	t     *testing.T
	drawn [][]float32
}

func newFixture(t *testing.T, seed int) *fixture {
	return &fixture{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), t: t}
}

func eachLevel(t *testing.T, test func(*testing.T, Level)) {
	for _, level := range Supported() {
		t.Run(level.String(), func(t *testing.T) { test(t, level) })
	}
}

// size is between 1 and limit, and often small.
func (f *fixture) size(limit int) int { return 1 + f.IntN(1+f.IntN(limit)) }

func (f *fixture) floats(n int) []float32 {
	x := fenced(f.t, n)
	for i := range x {
		x[i] = 4*f.Float32() - 2
	}
	f.drawn = append(f.drawn, x)
	return x
}

func (f *fixture) matrix(rows, cols int) Matrix {
	stride := cols + f.IntN(3)*f.IntN(20)
	return Matrix{f.floats((rows-1)*stride + cols), rows, cols, stride}
}

func (f *fixture) maybe(n int) []float32 {
	if f.IntN(2) == 0 {
		return nil
	}
	return f.floats(n)
}

func requireClose(t *testing.T, what string, got, want []float32, tolerance float64) {
	t.Helper()
	for i, v := range want {
		if !(math.Abs(float64(got[i]-v)) <= tolerance*max(1, math.Abs(float64(v)))) {
			t.Fatalf("%s: value %d of %d is %g, want %g", what, i, len(want), got[i], v)
		}
	}
}
