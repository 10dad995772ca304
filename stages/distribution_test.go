package stages

import (
	"testing"

	"github.com/sieveline/sieveline/report/results"
	"github.com/sieveline/sieveline/report/stats"
	"github.com/sieveline/sieveline/stages/arith"
)

func sievePrimes(h harness, r arith.Range) Input {
	h.Helper()
	return h.run(&Sieve{Range: r, Columns: []string{"is_prime"}})
}

func TestDistributionGolden(t *testing.T) {
	h := newHarness(t)
	h.golden(&Distribution{Input: sievePrimes(h, span(0, 1050)), Block: 100, Reference: Rows{500, 1000}, Compare: []Rows{{0, 500}}}, "small")
}

func TestDistributionGivesThePrimePapersTable1(t *testing.T) {
	h := newHarness(t)
	output := h.run(&Distribution{
		Input: sievePrimes(h, span(0, 3e6)), Block: 1000, Reference: Rows{1e6, 3e6}, Compare: []Rows{{0, 1e6}, {1e4, 1e6}, {0, 1e5}},
	})
	rows := rowsOf[results.Distance](h, output, "distances")
	for i, want := range [][4]float64{{9.339, .762023, .527663, .278428}, {8.890495, .234367, .524096, .274676}, {26.761, .737611, .965317, .931838}} {
		for k, got := range [4]float64{rows[i].Wasserstein, rows[i].JSAsPublished, rows[i].JSDistance, rows[i].JSDivergence} {
			closeTo(t, rows[i].Range, got, want[k], 5e-7)
		}
	}
}

func TestDistributionOfBlocksThatCrossParts(t *testing.T) {
	const first, length, block = 1e9 + 7, 150_000, 17
	h := newHarness(t)
	primesIn := func(lo, hi int64) (count uint64) {
		for row := lo; row < hi; row++ {
			if arith.IsPrime(first + uint64(row)) {
				count++
			}
		}
		return count
	}
	samples := []Rows{{5, length}, {69_000, 140_003}}
	output := h.run(&Distribution{Input: sievePrimes(h, span(first, first+length)), Block: block, Reference: samples[0], Compare: samples[1:]})
	var at int64
	for _, row := range rowsOf[results.Block](h, output, "blocks") {
		if row.Start != first+uint64(at) || row.Length != min(block, length-at) || uint64(row.Count) != primesIn(at, at+row.Length) {
			t.Fatalf("at row %d: %+v", at, row)
		}
		at += row.Length
	}
	closeTo(t, "the total length", float64(at), length, 0)
	histograms := []stats.Histogram{{}, {}}
	for i, sample := range samples {
		for lo := sample.Lo; lo+block <= sample.Hi; lo += block {
			histograms[i][primesIn(lo, lo+block)]++
		}
	}
	closeTo(t, "the distance", rowsOf[results.Distance](h, output, "distances")[0].Wasserstein, stats.Wasserstein(histograms[0], histograms[1]), 1e-12)
}

func TestDistributionMistakes(t *testing.T) {
	h := newHarness(t)
	labels := sievePrimes(h, span(0, 500))
	h.run(&Distribution{Input: labels, Block: 1000})
	h.refuses(&Distribution{Input: labels, Block: 100, Compare: []Rows{{0, 99}}}, "compare[0]", "no whole block")
	h.refuses(&Distribution{Input: labels, Block: 100, Reference: Rows{0, 501}}, "reference", "outside")
	h.refuses(&Distribution{Input: h.run(&Sieve{Range: span(0, 9), Columns: []string{"omega"}}), Block: 2}, "no is_prime")
}
