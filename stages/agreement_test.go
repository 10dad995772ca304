package stages

import (
	"slices"
	"testing"

	"github.com/sieveline/sieveline/report/results"
	"github.com/sieveline/sieveline/stages/arith"
)

func TestAgreementGolden(t *testing.T) {
	h := newHarness(t)
	h.golden(&Agreement{Inputs: []Input{givenWheel(h, span(100, 400), 2, 3), givenWheel(h, span(100, 400), 2, 5)}}, "wheels")
}

func TestAgreementOfOverlappingRangesMatchesCounting(t *testing.T) {
	h, common := newHarness(t), span(1e6+77, 1.3e6)
	descriptor, rows := wheelRows(span(1e6, 1.3e6), 2, 3, 5)
	for i := range 1000 {
		rows[i].Seen = true
	}
	inputs := []Input{givenPredictions(h, descriptor, rows), givenWheel(h, span(1e6+77, 1.31e6), 2, 3, 7), givenWheel(h, span(999_000, 1.3e6), 2, 3, 5, 7)}
	inputs[0].Label = "seed=1"
	stage := &Agreement{Across: "seed", Input: inputs[0]}
	stage.Gather(inputs)
	output := h.run(stage)

	var same, left, right, shared float64
	for n := uint64(1e6 + 1000); n <= common.Last; n++ {
		a, b := arith.GCD(n, 30) == 1, arith.GCD(n, 42) == 1
		if a == b {
			same++
		}
		for counter, counts := range map[*float64]bool{&left: a, &right: b, &shared: a && b} {
			if counts && !arith.IsPrime(n) {
				*counter++
			}
		}
	}
	pairs := rowsOf[results.Pair](h, output, "pairs")
	if len(pairs) != 3 || pairs[0].Left != "seed=1" || pairs[0].Right != "inputs[1]" || pairs[2].Rows != 299_923 {
		t.Fatalf("%+v", pairs)
	}
	closeTo(t, "the agreement", *pairs[0].Agreement, same/299_000, 1e-12)
	closeTo(t, "the left false positives", float64(*pairs[0].LeftFalsePositives), left, 0)
	closeTo(t, "the Jaccard index", *pairs[0].Jaccard, shared/(left+right-shared), 1e-12)
	closeTo(t, "the recurring share", *pairs[0].Recurring, 2*shared/(left+right), 1e-12)
	for i, want := range []float64{left + right - 2*shared, 0, shared} {
		closeTo(t, "a recurrence", float64(rowsOf[results.Recurrence](h, output, "recurrence")[i].Count), want, 0)
	}
}

func TestAgreementOfSequences(t *testing.T) {
	h, descriptor := newHarness(t), Descriptor{Model: modelOf("gcd"), Inputs: []string{"n", "n2"}}
	rows := []sequenceRow{{N: 1, Label: 5000, Predicted: new(uint64(5000))}, {N: 2, Label: 5, Predicted: new(uint64(6000))}}
	left := givenPredictions(h, descriptor, rows)
	rows[1].Predicted = new(uint64(7000))
	pair := rowsOf[results.Pair](h, h.run(&Agreement{Inputs: []Input{left, givenPredictions(h, descriptor, rows)}}), "pairs")[0]
	if *pair.Agreement != 0.5 || *pair.SharedErrors != 1 || pair.Jaccard != nil || pair.SharedFalsePositives != nil {
		t.Errorf("%+v", pair)
	}

	slices.Reverse(rows)
	h.refuses(&Agreement{Inputs: []Input{left, givenPredictions(h, descriptor, rows)}}, "different integers")
	h.refuses(&Agreement{Inputs: []Input{left, givenPredictions(h, descriptor, rows[:1])}}, "different integers")
	h.refuses(&Agreement{Inputs: []Input{left, givenWheel(h, span(5, 7), 2)}}, "different questions")
	h.refuses(&Agreement{Inputs: []Input{givenWheel(h, span(7, 9), 2), givenWheel(h, span(5, 7), 2)}}, "different integers")
	h.refuses(&Agreement{Input: left}, "across")
}
