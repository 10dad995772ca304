package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sieveline/sieveline/artifacts/table"
)

// An answerCount is how often a model gave one answer.
type answerCount struct {
	name string
	rows int64
}

// answerCounts has the commonest answer first.
type answerCounts struct {
	counts []answerCount
	rows   int64
}

// countAnswers reads a bounded sample of the predictions.
func countAnswers(o *output) answerCounts {
	m := o.model()
	return remembered(o, func() (all answerCounts, _ error) {
		predictions, byName := o.open("predictions"), map[string]int64{}
		for _, part := range (stretch{0, predictions.Rows()}).sample(16, table.BatchRows/4) {
			for batch, err := range predictions.Scan(o.reading.ctx, part.lo, part.hi, "predicted") {
				if err != nil {
					return all, err
				}
				answers := batch.Column(0)
				for row := range answers.Len() {
					if answers.IsNull(row) {
						byName["nothing valid"]++
					} else {
						byName[strings.Clone(answers.ValueStr(row))]++
					}
				}
				all.rows += batch.NumRows()
			}
		}
		for _, name := range slices.Sorted(maps.Keys(byName)) {
			all.counts = append(all.counts, answerCount{m.className(name), byName[name]})
		}
		slices.SortStableFunc(all.counts, func(a, b answerCount) int { return cmp.Compare(b.rows, a.rows) })
		return all, nil
	})
}

func (all answerCounts) share(c answerCount) cell {
	return number(percent(float64(c.rows) / float64(all.rows)))
}

// predictSection counts the answers where no other stage can say whether they are right.
func predictSection(o *output) section {
	const mostAnswers = 10
	if !o.descriptor().Unlabelled {
		return section{Title: "The model's scores"}
	}
	all, g := countAnswers(o), grid{Head: []string{"answer", "rows", "share"}}
	for _, c := range first(all.counts, mostAnswers) {
		g.add(word(c.name), number(count(c.rows)), all.share(c))
	}
	if rows := o.open("predictions").Rows(); all.rows < rows {
		g.Foot = fmt.Sprintf("From a sample of %s of the %s rows.", count(all.rows), count(rows))
	}
	g.omit(len(all.counts)-mostAnswers, "answers")
	note := fmt.Sprintf("The input has no column %s, so these are not checked against the truth.", o.model().Target.Column)
	return section{Title: "The model's answers", Notes: []string{note}, Grids: []grid{g}}
}

func answersHeadline(o *output) (fields []field) {
	all := countAnswers(o)
	for _, c := range first(all.counts, 1) {
		fields = []field{{Name: "commonest answer", Value: word(c.name)}, {Name: "its share", Value: all.share(c)}}
	}
	return fields
}
