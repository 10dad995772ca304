package stages

import (
	"math"
	"slices"
	"testing"

	"github.com/sieveline/sieveline/stages/arith"
)

func sampleOf(r arith.Range, count int64, columns ...string) *Sample {
	return &Sample{Range: r, Count: count, Seed: 1, Columns: columns, Tuple: 1, Distribution: "uniform"}
}

func (s *Sample) with(change func(*Sample)) *Sample {
	change(s)
	return s
}

func onlySquarefree(s *Sample) { s.Only = "squarefree" }

func drawn(h harness, s *Sample) (integers []uint64) {
	h.Helper()
	type row struct {
		N uint64 `parquet:"n"`
	}
	for _, r := range rowsOf[row](h, h.run(s), "labels") {
		integers = append(integers, r.N)
	}
	return integers
}

func TestSampleGolden(t *testing.T) {
	h := newHarness(t)
	h.golden(sampleOf(arith.Range{Last: math.MaxUint64}, 8, "moebius", "largest_factor"), "all")
	h.golden(sampleOf(span(0, 1e13), 8, "moebius").with(onlySquarefree), "squarefree")
	tuples := []string{"gcd", "coprime", "sum_mod_67", "product_mod_67", "increasing", "is_prime"}
	h.golden(sampleOf(span(1, 1e9), 8, tuples...).with(func(s *Sample) { s.Tuple = 3 }), "triples")
	h.golden(sampleOf(span(1, 1e6), 8, tuples...).with(func(s *Sample) { s.Tuple, s.Distribution = 2, "log-uniform" }), "log-uniform")
}

func TestSampleOfAWholeRangeIsAShuffle(t *testing.T) {
	h := newHarness(t)
	got := drawn(h, sampleOf(span(7, 150_007), 150_000))
	if slices.IsSorted(got) || slices.Equal(got[:9], drawn(h, sampleOf(span(7, 150_007), 9).with(func(s *Sample) { s.Seed = 2 }))) {
		t.Error("the order does not follow the seed")
	}
	if slices.Sort(got); got[0] != 7 || got[len(got)-1] != 150_006 || len(slices.Compact(got)) != 150_000 {
		t.Error("some integers are missing")
	}
}

func TestSampleOfSquarefreeIntegersFiltersThePlainOne(t *testing.T) {
	h, r := newHarness(t), span(0, 120_000)
	want := slices.DeleteFunc(drawn(h, sampleOf(r, 120_000)), func(n uint64) bool { return !arith.IsSquarefree(n) })
	for _, count := range []int{1, 1000, 70_000, len(want)} {
		if got := drawn(h, sampleOf(r, int64(count), "moebius").with(onlySquarefree)); !slices.Equal(got, want[:count]) {
			t.Errorf("a count of %d draws other integers", count)
		}
	}
	h.refuses(sampleOf(r, int64(len(want)+1)).with(onlySquarefree), "fewer than")
	h.refuses(sampleOf(r, 100_000).with(onlySquarefree), "fewer than")
	h.refuses(sampleOf(span(8, 10), 1, "omega", "is_prime").with(onlySquarefree), "fewer than")
}

func TestSampleMistakes(t *testing.T) {
	h := newHarness(t)
	h.refuses(sampleOf(span(0, 10), 11), "count", "only 10 distinct")
	h.refuses(sampleOf(span(0, 10), 101).with(func(s *Sample) { s.Tuple = 2 }), "only 100 distinct")
	h.refuses(sampleOf(span(0, 10), 1).with(func(s *Sample) { s.Distribution = "log-uniform" }), "start the range at 1")
	h.refuses(sampleOf(span(0, 10), 1).with(func(s *Sample) { s.Tuple, s.Only = 2, "squarefree" }), "single uniform")
}
