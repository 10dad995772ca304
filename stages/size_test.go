package stages

import (
	"math"
	"testing"

	"github.com/sieveline/sieveline/stages/arith"
)

func TestEstimatesBracketTheStoredBytes(t *testing.T) {
	h := newHarness(t)
	// measured runs a stage, and returns it with the layout that planning gave it.
	measured := func(stage Stage) Input {
		plan, err := Check(h.Context(), stage)
		h.check(err)
		output := h.run(stage)
		stored, footers := 0.0, 0.0
		for _, written := range output.manifest.Tables {
			for _, file := range written.Files {
				stored, footers = stored+float64(file.Bytes), footers+1500+300*float64(len(written.Columns))
			}
		}
		if stored < plan.Bytes.Least || stored > plan.Bytes.Most+footers || plan.Bytes.Least < (stored-footers)/5 {
			t.Errorf("%s takes %.0f bytes, and the estimate is %.0f", mustJSON(stage), stored, plan.Bytes)
		}
		output.Layout = plan.Layout
		return output
	}
	for _, first := range []uint64{0, 1e12} {
		for _, column := range []string{"moebius", "big_omega", "smallest_factor", "largest_factor", "totient", "divisor_count", "prime_gap"} {
			measured(&Sieve{Range: span(first, first+1e5), Columns: []string{column}})
		}
		labels := measured(&Sieve{Range: span(first, first+2e5), Columns: []string{"is_prime"}})
		measured(&Encode{Input: labels, Encoding: "sparse", Shape: []int{150, 150, 150}})
		measured(&Encode{Input: labels, Encoding: "residues", Moduli: Moduli{Primes: Rows{0, 100}}})
		measured(&Factorize{Input: labels, Select: "all"})
	}
	measured(&Sieve{Range: arith.Range{First: math.MaxUint64 - 1e5, Last: math.MaxUint64}, Columns: []string{"is_prime"}})
	measured(&Encode{Input: measured(sampleOf(span(2, 1e13), 2e4, "moebius")), Encoding: "residues", Moduli: Moduli{Primes: Rows{0, 100}}})
}
