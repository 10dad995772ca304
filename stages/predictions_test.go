package stages

import (
	"math"
	"slices"
	"testing"

	"github.com/sieveline/sieveline/artifacts/table"
	"github.com/sieveline/sieveline/stages/arith"
)

// These are rows of predictions, made up to test the stages that read them.
type binaryRow struct {
	N           uint64  `parquet:"n"`
	Label       bool    `parquet:"label"`
	Predicted   bool    `parquet:"predicted"`
	Seen        bool    `parquet:"seen"`
	Score       float32 `parquet:"score"`
	Probability float32 `parquet:"probability"`
}

type classRow[T any] struct {
	N             uint64    `parquet:"n"`
	Label         *T        `parquet:"label"`
	Predicted     T         `parquet:"predicted"`
	Seen          bool      `parquet:"seen"`
	Probabilities []float32 `parquet:"probabilities"`
}

type sequenceRow struct {
	N                uint64  `parquet:"n"`
	N2               uint64  `parquet:"n2"`
	Label            uint64  `parquet:"label"`
	Predicted        *uint64 `parquet:"predicted"`
	Seen             bool    `parquet:"seen"`
	LabelProbability float32 `parquet:"label_probability"`
}

func modelOf(target string, classes ...string) *Model {
	return &Model{Target: Target{Column: target}, Classes: classes}
}

func givenPredictions[T any](h harness, descriptor Descriptor, rows []T) Input {
	h.Helper()
	return h.given("predictions", descriptor, table.Record(rows))
}

// wheelRows calls n prime when it is coprime to the moduli, as a model does that was trained with
// a weight of 20 on the primes.
func wheelRows(r arith.Range, moduli ...uint64) (Descriptor, []binaryRow) {
	chance := 1 / math.Log(float64(r.First+r.Last)/2)
	for _, p := range moduli {
		chance *= float64(p) / float64(p-1)
	}
	rows := make([]binaryRow, r.Last-r.First+1)
	for i := range rows {
		n, probability := r.First+uint64(i), 1e-6
		if !slices.ContainsFunc(moduli, func(p uint64) bool { return n%p == 0 }) {
			probability = chance
		}
		score := 20 * probability / (20*probability + 1 - probability)
		rows[i] = binaryRow{n, arith.IsPrime(n), score > 0.5, false, float32(score), float32(probability)}
	}
	model := modelOf("is_prime", "false", "true")
	model.Weights = []float64{1, 20}
	return Descriptor{Span: &r, Consecutive: true, Model: model}, rows
}

func givenWheel(h harness, r arith.Range, moduli ...uint64) Input {
	h.Helper()
	descriptor, rows := wheelRows(r, moduli...)
	return givenPredictions(h, descriptor, rows)
}

func closeTo(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}
