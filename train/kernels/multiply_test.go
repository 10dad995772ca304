package kernels

import (
	"fmt"
	"slices"
	"testing"
)

func (f *fixture) product(rows, cols, depth int) *Product {
	p := &Product{C: f.matrix(rows, cols), TransposeA: f.IntN(2) == 0, TransposeB: f.IntN(2) == 0, ReLU: f.IntN(2) == 0}
	factor := func(rows, cols int, transposed bool) Matrix {
		if transposed {
			return f.matrix(cols, rows)
		}
		return f.matrix(rows, cols)
	}
	p.A, p.B = factor(rows, depth, p.TransposeA), factor(depth, cols, p.TransposeB)
	p.Bias, p.Addend, p.Gate = f.maybe(cols), f.maybe(len(p.C.Data)), f.maybe(len(p.C.Data))
	if f.IntN(4) == 0 {
		p.Addend = p.C.Data
	}
	return p
}

// exact returns what C's data should become, by the definition and in float64.
func exact(p *Product, depth int) []float32 {
	at := func(m Matrix, i, j int, transposed bool) float64 {
		if transposed {
			i, j = j, i
		}
		return float64(m.Data[i*m.Stride+j])
	}
	want := slices.Clone(p.C.Data)
	for i := range p.C.Rows {
		for j := range p.C.Cols {
			var sum float64
			for k := range depth {
				sum += at(p.A, i, k, p.TransposeA) * at(p.B, k, j, p.TransposeB)
			}
			place := i*p.C.Stride + j
			if p.Bias != nil {
				sum += float64(p.Bias[j])
			}
			if p.Addend != nil {
				sum += float64(p.Addend[place])
			}
			if p.ReLU && sum < 0 || p.Gate != nil && p.Gate[place] <= 0 {
				sum = 0
			}
			want[place] = float32(sum)
		}
	}
	return want
}

func TestMultiply(t *testing.T) {
	// Together these cross every limit of a tile, a strip and a block.
	large := [][3]int{{70, 67, 260}, {7, 300, 40}, {101, 20, 9}, {3, 5, 600}}
	eachLevel(t, func(t *testing.T, level Level) {
		m := NewMultiplier(level)
		for seed := range 400 {
			f := newFixture(t, seed)
			size := [3]int{1 + seed%17, f.size(140), f.size(12)}
			if seed < 8*len(large) {
				size = large[seed%len(large)]
			}
			p := f.product(size[0], size[1], size[2])
			want := exact(p, size[2])
			m.Multiply(p)
			requireClose(t, fmt.Sprintf("seed %d, size %v", seed, size), p.C.Data, want, 1e-4)
		}
	})
}

func TestARowDoesNotDependOnTheOthers(t *testing.T) {
	const rows, cols, depth = 71, 75, 270
	eachLevel(t, func(t *testing.T, level Level) {
		m, f := NewMultiplier(level), newFixture(t, 1)
		a, b, c, bias := f.matrix(rows, depth), f.matrix(depth, cols), f.matrix(rows, cols), f.floats(cols)
		m.Multiply(&Product{C: c, A: a, B: b, Bias: bias})
		alone := f.matrix(1, cols)
		for i := range rows {
			m.Multiply(&Product{C: alone, A: a.Block(i, 0, 1, depth), B: b, Bias: bias})
			requireClose(t, fmt.Sprint("row ", i), alone.Data, c.Row(i), 0)
		}
	})
}

func TestMultiplyRefusesOperandsThatDoNotFit(t *testing.T) {
	square := func(floats int) Matrix { return Dense(make([]float32, floats), 2, 2) }
	for name, p := range map[string]*Product{
		"short A":     {C: square(4), A: square(3), B: square(4)},
		"narrow B":    {C: square(4), A: square(4), B: square(4).Block(0, 0, 2, 1)},
		"short gate":  {C: square(4), A: square(4), B: square(4), Gate: make([]float32, 3)},
		"empty terms": {C: square(4), A: square(4).Block(0, 0, 2, 0), B: square(4).Block(0, 0, 0, 2)},
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			NewMultiplier(Supported()[0]).Multiply(p)
		})
	}
}
