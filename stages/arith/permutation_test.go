package arith

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestPermutationVisitsEachIntegerOnce(t *testing.T) {
	for _, count := range []int{1, 2, 3, 255, 256, 257, 5000} {
		for _, first := range []uint64{0, 1e12, -uint64(count)} {
			p := NewPermutation(Range{first, first + uint64(count-1)}, uint64(count))
			got := make([]uint64, count)
			for i := range got {
				got[i] = p.At(uint64(i))
			}
			if slices.Sort(got); !slices.Equal(got, consecutive(first, count)) {
				t.Errorf("%d integers from %d are not permuted", count, first)
			}
		}
	}
}

func TestPermutationIsUniform(t *testing.T) {
	const draws, cells = 60_000, 30
	wide, full := NewPermutation(Range{0, 1e13 - 1}, 1), NewPermutation(Range{0, math.MaxUint64}, 1)
	for name, cell := range map[string]func(i uint64) uint64{
		"residues":   func(i uint64) uint64 { return wide.At(i) % cells },
		"sizes":      func(i uint64) uint64 { return wide.At(i) * cells / 1e13 },
		"neighbours": func(i uint64) uint64 { return full.At(2*i)%5*6 + full.At(2*i+1)%6 },
		"seeds":      func(i uint64) uint64 { return NewPermutation(Range{0, cells - 1}, i).At(0) },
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
