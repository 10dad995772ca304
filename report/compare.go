package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sieveline/sieveline/report/chart"
)

// The limits that keep the figures of any matrix few and legible.
const (
	mostScenarios = 24
	mostSweeps    = 24
	mostOverlays  = 10
	mostAlongAxis = 60
)

// compareFigures sets a run's trials against each other.
func compareFigures(trials []*trial) []section {
	if len(trials) < 2 {
		return nil
	}
	concurrently(trials, func(t *trial) { t.byKind["metrics"].measures(); t.byKind["explain"].measures() })
	intact := where(trials, func(t *trial) bool { return !t.corrupted() })
	all := families(where(intact, func(t *trial) bool { return !t.unlabelled() }))
	var plain []scenario
	var sweeps []*figure
	for _, f := range all {
		scenarios := f.scenarios(f.name(), f.params)
		if len(scenarios) <= mostScenarios/2 && !slices.ContainsFunc(f.params, f.spans) {
			plain = append(plain, scenarios...)
		} else if len(sweeps) < mostSweeps {
			sweeps = append(sweeps, f.sweeps()...)
		}
	}
	if len(plain) == 1 && len(plain[0].trials) > 1 { // only the seed varies
		plain = nil
		for _, t := range all[0].trials {
			plain = append(plain, scenario{t.title, []*trial{t}})
		}
	}
	return []section{
		{Title: "Against the params that vary", Figures: first(sweeps, mostSweeps)},
		{Title: "Scenarios compared", Figures: listed(plain, "by scenario")},
		{Title: "Corrupted inputs", Figures: corruptions(trials)},
		{Title: "Training compared", Figures: overlays(families(intact))},
	}
}

func spreadNote(pooled bool) string {
	if pooled {
		return "A point of several cases is their mean, with whiskers from the least to the greatest. Other whiskers are 95% intervals."
	}
	return "Whiskers are 95% intervals."
}

// listed draws scenarios as the rows of one figure for each panel.
func listed(scenarios []scenario, by string) (figures []*figure) {
	if len(scenarios) < 2 {
		return nil
	}
	var names []string
	var trials []*trial
	for _, s := range first(scenarios, mostScenarios) {
		names, trials = append(names, s.name), append(trials, s.trials...)
	}
	caption := spreadNote(len(trials) > len(names))
	if len(scenarios) > len(names) {
		caption += fmt.Sprintf(" These are the first %d of %d.", len(names), len(scenarios))
	}
	for _, p := range panelsFor(trials) {
		c := chart.Chart{X: p.axis, Y: chart.Axis{Names: names}}
		for _, stick := range p.sticks {
			series := chart.Series{Name: stick.name, Mark: chart.Dots, Style: stick.style}
			for row := range names {
				series.Points = append(series.Points, inRow(row, stick.over(scenarios[row].trials)))
			}
			c.Series = append(c.Series, series)
		}
		figures = append(figures, plotted(capitalised(line(p.axis.Label, by)), caption, c)...)
	}
	return figures
}

// corruptions shows, for each model that was given corrupted inputs, how it did with each corruption and with none.
func corruptions(trials []*trial) (figures []*figure) {
	const mostModels = 6
	tested := where(trials, func(t *trial) bool { return t.byKind["predict"] != nil && t.byKind["train"] != nil })
	alike := func(t *trial) any {
		return [3]any{t.byKind["train"].ref(), t.byKind["predict"].integers(""), t.byKind["predict"].settings().Step}
	}
	if !slices.ContainsFunc(tested, (*trial).corrupted) {
		return nil
	}
	for _, same := range groupBy(tested, alike) {
		if len(figures) == mostModels || !slices.ContainsFunc(same, (*trial).corrupted) {
			continue
		}
		var scenarios []scenario
		for _, row := range groupBy(distinctBy(same, (*trial).ref), func(t *trial) string { return t.byKind["predict"].corruption() }) {
			scenarios = append(scenarios, scenario{cmp.Or(row[0].byKind["predict"].corruption(), "untouched"), row})
		}
		for _, f := range first(listed(scenarios, "under corruption"), 1) {
			f.Title += " (" + same[0].title + ")"
			f.Caption = same[0].descriptor().question() + " One model, with some features of its test rows replaced by random values. " + f.Caption
			figures = append(figures, f)
		}
	}
	return figures
}
