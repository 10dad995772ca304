package report

import (
	"cmp"
	"slices"
)

// A comparison is a row of a grid of cases.
type comparison struct {
	title  string
	index  int
	fields []field
}

// A medium says how much the terminal or the page has room for.
type medium struct {
	mostCases int
	wide      bool
}

var (
	terminal = medium{mostCases: 60}
	browser  = medium{mostCases: 200, wide: true}
)

// compareTrials gives one row to each of the first trials.
func (m medium) compareTrials(trials []*trial) grid {
	shown := first(trials, m.mostCases)
	concurrently(shown, func(t *trial) { t.headline() })
	severalQuestions := questions(shown) > 1
	var rows []comparison
	for _, t := range shown {
		row := comparison{title: cmp.Or(t.title, t.name()), index: t.named.Case}
		if severalQuestions && t.label() == "" { // a label says it in the user's own words
			row.fields = []field{{Name: "question", Value: word(t.descriptor().question())}}
		}
		row.fields = append(row.fields, t.headline()...)
		rows = append(rows, row)
	}
	return m.compare(rows, len(trials), len(trials[0].named.reading.run.Cases) > 1)
}

// describeAll describes the one result of a stage, or compares its several.
func (m medium) describeAll(outputs []*output) section {
	s := outputs[0].describe()
	if len(outputs) == 1 {
		return s
	}
	var rows []comparison
	for _, o := range first(outputs, m.mostCases) {
		rows = append(rows, comparison{o.caseTitle(), o.Case, presenters[o.Kind].headline(o)})
	}
	return section{Title: s.Title, Stage: s.Stage, Grids: []grid{m.compare(rows, len(outputs), true)}}
}

func (m medium) compare(rows []comparison, total int, matrix bool) grid {
	g := grid{Head: []string{"stage"}}
	if matrix {
		g.Head = []string{"case"}
	}
	if matrix && m.wide {
		g.Head = []string{"#", "case"}
	}
	leading := len(g.Head)
	for _, row := range rows {
		next := leading // a new column goes after the row's previous one, to keep related ones together
		for _, f := range where(row.fields, func(f field) bool { return m.wide || !f.minor }) {
			if !slices.Contains(g.Head, f.Name) {
				g.Head = slices.Insert(g.Head, next, f.Name)
			}
			next = slices.Index(g.Head, f.Name) + 1
		}
	}
	for _, row := range rows {
		cells := make([]cell, len(g.Head))
		cells[0] = number(count(int64(row.index)))
		cells[leading-1] = word(row.title)
		for _, f := range row.fields {
			if column := slices.Index(g.Head, f.Name); column >= leading {
				cells[column] = cell{Text: f.Value.Text, Number: f.Value.Number}
			}
		}
		g.add(cells...)
	}
	g.omit(total-len(rows), "cases")
	return g
}
