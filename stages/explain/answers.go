package explain

import (
	"cmp"
	"slices"
)

// maxAnswers bounds the answers that a rule can give. No rule agrees with a rarer one.
const maxAnswers = 63

// A grouping sorts the model's answers into the groups that a rule tells apart.
type grouping struct {
	// names spells the answers of each group.
	names [][]string
	// ofRow gives each row's group, and len(names) for an answer in none.
	ofRow []uint8
}

// eachAnswer makes a group of each common answer, in class order.
func (s *Sample) eachAnswer() *grouping {
	counts := make([]int, s.Classes.None()+1)
	for _, row := range s.search {
		counts[s.outcomes[row].Answer]++
	}
	var codes []int32
	for code, count := range counts {
		if count > 0 && int32(code) != s.Classes.Other() {
			codes = append(codes, int32(code))
		}
	}
	slices.SortStableFunc(codes, func(a, b int32) int { return counts[b] - counts[a] })
	codes = codes[:min(len(codes), maxAnswers)]
	slices.Sort(codes)

	g, groupOf := &grouping{ofRow: make([]uint8, len(s.outcomes))}, slices.Repeat([]uint8{uint8(len(codes))}, len(counts))
	for group, code := range codes {
		groupOf[code], g.names = uint8(group), append(g.names, []string{*cmp.Or(s.Classes.Name(code), new("nothing valid"))})
	}
	for row, outcome := range s.outcomes {
		g.ofRow[row] = groupOf[outcome.Answer]
	}
	return g
}

// merged joins group b to an earlier group a.
func (g *grouping) merged(a, b int) *grouping {
	names := slices.Clone(g.names)
	names[a] = slices.Concat(names[a], names[b])
	m := &grouping{slices.Delete(names, b, b+1), slices.Clone(g.ofRow)}
	for row, group := range m.ofRow {
		if int(group) == b {
			m.ofRow[row] = uint8(a)
		} else if int(group) > b {
			m.ofRow[row]--
		}
	}
	return m
}

// A census counts some rows by group, with those in none last.
type census []int

func (g *grouping) newCensus() census { return make(census, len(g.names)+1) }

func (g *grouping) census(rows []int32) census {
	c := g.newCensus()
	for _, row := range rows {
		c[g.ofRow[row]]++
	}
	return c
}

// censuses takes a census of the rows in each of so many cases.
func (g *grouping) censuses(rows []int32, cases int, caseOf func(row int32) int) []census {
	censuses := slices.Collect(slices.Chunk(slices.Repeat(g.newCensus(), cases), len(g.names)+1))
	for _, row := range rows {
		censuses[caseOf(row)][g.ofRow[row]]++
	}
	return censuses
}

func (c census) total() (rows int) {
	for _, count := range c {
		rows += count
	}
	return rows
}

// commonest needs at least one group.
func (c census) commonest() int { return slices.Index(c, slices.Max(c[:len(c)-1])) }

// errors counts the rows that the commonest answer does not account for.
func (c census) errors() int { return c.total() - c[c.commonest()] }
