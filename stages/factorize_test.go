package stages

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/sieveline/sieveline/internal/testenv"
	"github.com/sieveline/sieveline/report/results"
)

type factorRow struct {
	N        uint64   `parquet:"n"`
	Factors  []uint64 `parquet:"factors"`
	BigOmega *uint8   `parquet:"big_omega"`
}

func TestFactorizeGolden(t *testing.T) {
	h := newHarness(t)
	h.golden(&Factorize{Input: givenWheel(h, span(0, 130), 2, 3), Select: "false_positives"}, "wheel")
	h.golden(&Factorize{Input: h.run(&Sieve{Range: span(0, 5)}), Select: "all"}, "all")
}

func TestFactorizeSelects(t *testing.T) {
	h := newHarness(t)
	descriptor, rows := wheelRows(span(0, 50), 2, 3)
	rows[35].Seen = true
	predictions := givenPredictions(h, descriptor, rows)
	for stage, want := range map[*Factorize]string{
		{Select: "false_positives"}:                    "[1 25 49]",
		{Select: "false_positives", IncludeSeen: true}: "[1 25 35 49]",
		{Select: "false_negatives"}:                    "[2 3]",
		{Select: "errors"}:                             "[1 2 3 25 49]",
	} {
		stage.Input = predictions
		var got []uint64
		for _, row := range rowsOf[factorRow](h, h.run(stage), "factors") {
			got = append(got, row.N)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", stage.Select, got, want)
		}
	}
	type signRow struct {
		N         uint64 `parquet:"n"`
		Label     int8   `parquet:"label"`
		Predicted int8   `parquet:"predicted"`
		Seen      bool   `parquet:"seen"`
	}
	signs := givenPredictions(h, Descriptor{Model: modelOf("liouville", "-1", "1")}, []signRow{{4, 1, -1, false}, {6, 1, 1, false}, {8, -1, 1, false}})
	if got := rowsOf[factorRow](h, h.run(&Factorize{Input: signs, Select: "false_positives"}), "factors"); len(got) != 1 || got[0].N != 8 {
		t.Errorf("the false positives of λ are %+v", got)
	}
	h.refuses(&Factorize{Input: h.run(&Sieve{Range: span(0, 9)}), Select: "errors"}, "select: all")
	sequences := givenPredictions(h, Descriptor{Model: modelOf("n")}, []sequenceRow{{}})
	h.refuses(&Factorize{Input: sequences, Select: "false_positives"}, "select: errors")
}

func TestFactorizeCountsRangesAsItDoesLists(t *testing.T) {
	h := newHarness(t)
	for _, first := range []uint64{0, 4_100_000} {
		descriptor, rows := wheelRows(span(first, first+150_000), 2, 3)
		for i := 0; i < len(rows); i += 7 {
			rows[i].Seen = i < 70_000
		}
		tables := func() string {
			out := h.run(&Factorize{Input: givenPredictions(h, descriptor, rows), Select: "errors"})
			return fmt.Sprint(rowsOf[results.OmegaRate](h, out, "by_big_omega"), len(rowsOf[factorRow](h, out, "factors")))
		}
		asRange := tables()
		if descriptor.Consecutive = false; tables() != asRange {
			t.Errorf("from %d, a range gives %s and a list %s", first, asRange, tables())
		}
	}
}

func TestFactorizeAgreesWithGNUFactor(t *testing.T) {
	factor, h := testenv.Program(t, "factor"), newHarness(t)
	for _, stage := range []*Factorize{
		{Input: givenWheel(h, span(4.1e6, 4.3e6), 2, 3, 5), Select: "errors"},
		{Input: givenWheel(h, span(1e12, 1e12+2e4), 2, 3, 5), Select: "errors"},
		{Input: h.run(&Sieve{Range: span(1<<64-500, 1<<64-1)}), Select: "all"},
	} {
		var question, got strings.Builder
		for _, row := range rowsOf[factorRow](h, h.run(stage), "factors") {
			fmt.Fprintln(&question, row.N)
			fmt.Fprintf(&got, "%d: %s\n", row.N, strings.Trim(fmt.Sprint(row.Factors), "[]"))
			if int(*row.BigOmega) != len(row.Factors) {
				t.Fatalf("%+v", row)
			}
		}
		command := exec.Command(factor)
		command.Stdin = strings.NewReader(question.String())
		if want, err := command.Output(); err != nil || got.Len() == 0 || got.String() != string(want) {
			t.Errorf("they differ on %v (%v)", stage.Input.Descriptor.Span, err)
		}
	}
}
