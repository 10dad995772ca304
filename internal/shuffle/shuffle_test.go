package shuffle

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestPermutationVisitsEachIntegerOnce(t *testing.T) {
	for _, count := range []int{1, 2, 3, 255, 256, 257, 5000} {
		p, seen := NewPermutation(uint64(count-1), uint64(count)), make([]bool, count)
		for i := range seen {
			seen[p.At(uint64(i))] = true
		}
		if slices.Contains(seen, false) {
			t.Errorf("%d integers are not permuted", count)
		}
	}
}

func TestPermutationIsUniform(t *testing.T) {
	const draws, cells = 60_000, 30
	wide, full := NewPermutation(1e13-1, 1), NewPermutation(math.MaxUint64, 1)
	for name, cell := range map[string]func(i uint64) uint64{
		"residues":   func(i uint64) uint64 { return wide.At(i) % cells },
		"sizes":      func(i uint64) uint64 { return wide.At(i) * cells / 1e13 },
		"neighbours": func(i uint64) uint64 { return full.At(2*i)%5*6 + full.At(2*i+1)%6 },
		"seeds":      func(i uint64) uint64 { return new(NewPermutation(cells-1, i)).At(0) },
	} {
		var counts [cells]float64
		for i := range uint64(draws) {
			counts[cell(i)]++
		}
		statistic := 0.0
		for _, count := range counts {
			statistic += (count - draws/cells) * (count - draws/cells) / (draws / cells)
		}
		if p := (distuv.ChiSquared{K: cells - 1}).Survival(statistic); p < 1e-3 {
			t.Errorf("%s: χ² = %.1f", name, statistic)
		}
	}
}
