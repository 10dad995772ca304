package opstest

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/sieveline/sieveline/train/ops"
)

func checkUpdates(t *testing.T, backend ops.Backend) {
	adam := ops.AdamW{GradScale: 0.7, Beta1: 0.9, Beta2: 0.999, Keep: 0.99, Step: 0.1, RootScale: 3, Epsilon: 1e-8}
	updates := map[string]func(b ops.Backend, v [4][]float32){
		"Drain": func(b ops.Backend, v [4][]float32) { b.Drain(v[0], v[1]) },
		"SGD":   func(b ops.Backend, v [4][]float32) { b.SGD(ops.SGD{Keep: 0.9, Step: 0.2}, v[0], v[1]) },
		"AdamW": func(b ops.Backend, v [4][]float32) { b.AdamW(adam, v[0], v[1], v[2], v[3]) },
	}
	for _, size := range []int{1, 7, 8, 33, 1000, 20011} {
		for name, update := range updates {
			got, want := optimiserState(size), optimiserState(size)
			update(backend, got)
			update(ops.Portable{}, want)
			for i := range want {
				Close(t, name, got[i], want[i], 1e-5)
			}
			if name == "AdamW" && (got[2][size/2] != 0 || got[3][size/2] != 0) {
				t.Errorf("AdamW on %d values keeps a tiny moment", size)
			}
		}
		x := optimiserState(size)[0]
		if got, want := backend.SumSquares(x), (ops.Portable{}).SumSquares(x); !(math.Abs(got-want) <= 1e-5*want) {
			t.Errorf("SumSquares of %d values = %g, want %g", size, got, want)
		}
	}
}

// optimiserState returns weights, gradients and both moments, with one weight long out of use.
func optimiserState(size int) (v [4][]float32) {
	r := rand.New(rand.NewPCG(5, 6))
	for i := range v {
		v[i] = Random(r, ops.Shape{Rows: 1, Cols: size}).Floats
	}
	for i, root := range v[3] {
		v[3][i] = root * root
	}
	v[1][size/2], v[2][size/2], v[3][size/2] = 0, -ops.TinyMoment, ops.TinyMoment
	return v
}
