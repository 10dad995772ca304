package explain

import (
	"maps"
	"slices"

	"github.com/sieveline/sieveline/report/stats"
)

// Rule is the one row of the rule table.
type Rule struct {
	Primes      []uint64 `parquet:"primes"`
	Agreement   *float64 `parquet:"agreement"`
	Description string   `parquet:"description"`
	Low         *float64 `parquet:"low"`
	High        *float64 `parquet:"high"`
	Rows        int64    `parquet:"rows"`
	Fits        bool     `parquet:"fits"`
	Divisors    []uint64 `parquet:"divisors"`
}

// A Case is a row of the cases table. The first whose condition holds applies.
type Case struct {
	Condition string   `parquet:"condition"`
	Answers   []string `parquet:"answers"`
	Rows      int64    `parquet:"rows"`
	Agreement *float64 `parquet:"agreement"`
}

func (s *Sample) ruleRows(found *finding, effects []Effect) (Rule, []Case) {
	row := Rule{Description: s.describe(found, effects), Rows: int64(len(s.heldOut))}
	if found == nil {
		return row, nil
	}
	row.Fits, row.Primes, row.Divisors = true, found.primes(), slices.Sorted(slices.Values(found.divisors))
	row.Agreement, row.Low, row.High = stats.Rate(uint64(len(s.heldOut)-found.errors), uint64(len(s.heldOut))).Cells()

	rows, agreed := make([]uint64, len(found.cases)), make([]uint64, len(found.cases))
	for _, r := range s.heldOut {
		i := found.caseOf(r)
		if rows[i]++; found.cases[i].group == int(found.groups.ofRow[r]) {
			agreed[i]++
		}
	}
	var cases []Case
	for i, c := range found.cases {
		cases = append(cases, Case{c.condition, found.groups.names[c.group], int64(rows[i]), stats.OrNull(stats.Rate(agreed[i], rows[i]).Value)})
	}
	return row, cases
}

// An Effect is a row of the effects table: how the mean score differs on the multiples of a prime power.
type Effect struct {
	Prime     uint64   `parquet:"prime"`
	Divisor   uint64   `parquet:"divisor"`
	Class     *string  `parquet:"class"`
	Effect    *float64 `parquet:"effect"`
	Low       *float64 `parquet:"low"`
	High      *float64 `parquet:"high"`
	Multiples *float64 `parquet:"score_of_multiples"`
	Others    *float64 `parquet:"score_of_others"`
	Rows      int64    `parquet:"rows"`
}

// effects covers the primes below 100, and the primes and powers that the rule uses.
func (s *Sample) effects(x *index, found *finding) (effects []Effect) {
	scored := s.Classes.Scored()
	for i, scores := range s.scores {
		var class *string
		if scored != nil {
			class = s.Classes.Name(scored[i])
		}
		var all stats.Moments
		multiples := make([]stats.Moments, len(x.tests))
		for row, score := range scores {
			all.Add(float64(score))
			for _, test := range x.of(int32(row)) {
				multiples[test].Add(float64(score))
			}
		}
		for k, test := range x.tests {
			if (test.power != test.prime || test.prime > 100) && (found == nil || !slices.Contains(found.divisors, test.power)) {
				continue
			}
			own, others := multiples[k], all.Without(multiples[k])
			e := Effect{
				Prime: test.prime, Divisor: test.power, Class: class, Rows: int64(own.Count),
				Multiples: stats.OrNull(own.Mean().Value), Others: stats.OrNull(others.Mean().Value),
			}
			e.Effect, e.Low, e.High = stats.Difference(own, others).Cells()
			effects = append(effects, e)
		}
	}
	return effects
}

// A Label is a row of the learned table: how the model does on the rows with one label.
type Label struct {
	Label       string  `parquet:"label"`
	Rows        int64   `parquet:"rows"`
	Recall      float64 `parquet:"recall"`
	Low         float64 `parquet:"low"`
	High        float64 `parquet:"high"`
	Learned     bool    `parquet:"learned"`
	UsualAnswer *string `parquet:"usual_answer"`
}

func (s *Sample) labelRows() []Label { return s.labelsOf(s.search, s.heldOut) }

// labelsOf calls a label learned when its recall is surely above a half.
func (s *Sample) labelsOf(sets ...[]int32) (labels []Label) {
	rows, hits := make([]uint64, s.Classes.None()), make([]uint64, s.Classes.None())
	mistakes := make([]map[int32]uint64, len(rows))
	for _, set := range sets {
		for _, row := range set {
			o := s.outcomes[row]
			if rows[o.Label]++; s.right[row] {
				hits[o.Label]++
				continue
			}
			if mistakes[o.Label] == nil {
				mistakes[o.Label] = map[int32]uint64{}
			}
			mistakes[o.Label][o.Answer]++
		}
	}
	for label := range s.Classes.Other() {
		if rows[label] == 0 {
			continue
		}
		usual, most, recall := label, hits[label], stats.Rate(hits[label], rows[label])
		for _, answer := range slices.Sorted(maps.Keys(mistakes[label])) {
			if count := mistakes[label][answer]; count > most {
				usual, most = answer, count
			}
		}
		labels = append(labels, Label{s.Classes.Names[label], int64(rows[label]), recall.Value, recall.Low, recall.High, recall.Low > 0.5, s.Classes.Name(usual)})
	}
	return labels
}
