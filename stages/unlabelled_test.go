package stages

import (
	"slices"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/sieveline/sieveline/report/results"
)

func (h harness) column(output Input, name string) (column arrow.Array) {
	h.Helper()
	for batch, err := range output.Open().Scan(h.Context(), 0, output.Main().Rows, name) {
		h.check(err)
		column, err = array.Concatenate([]arrow.Array{batch.Column(0)}, memory.DefaultAllocator)
		h.check(err)
	}
	return column
}

func TestPredictionsWithoutLabelsAreTheSameAnswers(t *testing.T) {
	h := newHarness(t)
	csv, bare := "n,flag,kind,sign\n", "n\n"
	for _, row := range []string{"1,true,a,-1", "2,false,b,0", "3,true,c,1", "4,false,a,-1"} {
		csv, bare = csv+row+"\n", bare+row[:1]+"\n"
	}
	labelled, unlabelled := h.residues(h.run(h.importing(csv, Import{})), 2, 3), h.residues(h.run(h.importing(bare, Import{})), 2, 3)
	for _, stage := range []*Train{training(labelled, "flag", "mlp", 5), training(labelled, "kind", "mlp", 5), tinySeq2Seq(labelled, "sign", 30)} {
		stage.Rows = Rows{0, 3}
		model := h.run(stage)
		with, without := h.run(&Predict{Model: model, Input: labelled}), h.run(&Predict{Model: model, Input: unlabelled})
		want := slices.DeleteFunc(with.Main().Columns(), func(name string) bool { return name == "label" || name == "label_probability" })
		if got := without.Main().Columns(); !slices.Equal(got, want) {
			t.Fatalf("%s: the columns are %v, want %v", stage.Target.Column, got, want)
		}
		for _, name := range want {
			if got, want := h.column(without, name), h.column(with, name); !array.Equal(got, want) {
				t.Errorf("%s: %s is %v, want %v", stage.Target.Column, name, got, want)
			}
		}
		h.refuses(&Metrics{Input: without}, `no column "`+stage.Target.Column)
		h.refuses(&Factorize{Input: without, Select: "errors"}, "against the truth", "select: all")
		h.run(&Explain{Input: without, Sample: 1000})

		compared := h.run(&Agreement{Inputs: []Input{with, without}})
		pair := rowsOf[results.Pair](h, compared, "pairs")[0]
		if pair.Rows != 1 || *pair.Agreement != 1 || pair.LeftErrors != nil || pair.Jaccard != nil || len(rowsOf[results.Recurrence](h, compared, "recurrence")) > 0 {
			t.Errorf("%s: %+v", stage.Target.Column, pair)
		}
	}
}

func TestExplainFindsTheSameRuleWithoutLabels(t *testing.T) {
	h := newHarness(t)
	labelled := givenWheel(h, span(1e4, 2e4), 2, 3)
	unlabelled := labelled
	unlabelled.Descriptor.Unlabelled = true
	with, without := h.run(&Explain{Input: labelled, Sample: 4000}), newHarness(t)
	output := without.run(&Explain{Input: unlabelled, Sample: 4000})
	for i, table := range output.manifest.Tables {
		if empty := table.Name == "baselines" || table.Name == "learned"; empty != (table.Rows() == 0) || !empty && table.Rows() != with.Tables[i].Rows {
			t.Errorf("%s has %d rows", table.Name, table.Rows())
		}
	}
	if got, want := mustJSON(rowsOf[results.Effect](h, output, "effects")), mustJSON(rowsOf[results.Effect](h, with, "effects")); !slices.Equal(got, want) {
		t.Errorf("the effects are %s, want %s", got, want)
	}
	if rule := rowsOf[results.Rule](h, output, "rule")[0]; !slices.Equal(rule.Primes, []uint64{2, 3}) {
		t.Errorf("%+v", rule)
	}
}
