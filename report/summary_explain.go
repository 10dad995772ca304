package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
)

type ruleRow struct {
	Divisors    []uint64 `parquet:"divisors"`
	Agreement   *float64 `parquet:"agreement"`
	Description string   `parquet:"description"`
	Rows        int64    `parquet:"rows"`
}

type baselineRow struct {
	Metric    string   `parquet:"metric"`
	Model     *float64 `parquet:"model"`
	Low       *float64 `parquet:"low"`
	High      *float64 `parquet:"high"`
	Trivial   *float64 `parquet:"trivial"`
	Ceiling   *float64 `parquet:"ceiling"`
	CeilingOf *string  `parquet:"ceiling_of"`
	Verdict   *string  `parquet:"verdict"`
	Weighted  bool     `parquet:"weighted"`
}

func (row baselineRow) verdict() string { return *cmp.Or(row.Verdict, new("-")) }

func explanationOf(o output) (ruleRow, []baselineRow, error) {
	rules, err := rowsOf[ruleRow](o, "rule")
	if err != nil || len(rules) == 0 {
		return ruleRow{}, nil, err
	}
	baselines, err := rowsOf[baselineRow](o, "baselines")
	return rules[0], baselines, err
}

func explainDetail(w io.Writer, o output) error {
	rule, baselines, err := explanationOf(o)
	if err != nil {
		return err
	}
	fmt.Fprintln(w, rule.Description)
	if rule.Agreement != nil {
		fmt.Fprintf(w, "That rule gives %s of its answers on %s rows that the search did not use.\n", percent(rule.Agreement), humanize.Comma(rule.Rows))
	}
	for i, row := range baselines {
		if i == 0 {
			ceiling := "ceiling"
			if row.CeilingOf != nil {
				ceiling += " of the " + *row.CeilingOf
			}
			fmt.Fprintf(w, "\n\tmodel\ttrivial\t%s\tverdict\n", ceiling)
		}
		name := row.Metric
		if row.Weighted {
			name = "weighted " + name
		}
		model := metricRow{Value: row.Model, Low: row.Low, High: row.High}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", name, model.withInterval(), fixed(row.Trivial, 4), fixed(row.Ceiling, 4), row.verdict())
	}
	return nil
}

func explainHeadline(o output) ([]figure, error) {
	const mostDivisors = 6
	rule, baselines, err := explanationOf(o)
	divisors := strings.Trim(fmt.Sprint(rule.Divisors), "[]")
	switch count := len(rule.Divisors); {
	case rule.Agreement == nil:
		divisors = "none fits"
	case count == 0:
		divisors = "constant"
	case count > mostDivisors:
		divisors = fmt.Sprintf("%d divisors, %d to %d", count, rule.Divisors[0], rule.Divisors[count-1])
	}
	figures := []figure{{"rule", divisors}, {"agreement", percent(rule.Agreement)}}
	for _, row := range baselines {
		figures = append(figures, figure{row.Metric, row.verdict()})
	}
	return figures, err
}
