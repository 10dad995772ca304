package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sieveline/sieveline/stages/arith"
)

// treeRule has a case for each leaf.
func (s *Sample) treeRule(x *index, groups *grouping, tree *node) *rule {
	r, caseOf := &rule{groups: groups}, map[*node]int{}
	tree.leaves(nil, func(leaf *node, path []turn) {
		var failed []uint64
		for _, t := range path {
			if !t.passed {
				failed = append(failed, x.tests[t.test].power)
			}
		}
		caseOf[leaf], r.divisors = len(r.cases), append(r.divisors, failed...)
		r.cases = append(r.cases, ruleCase{s.condition(x.product(path), failed), leaf.census.commonest()})
	})
	slices.Sort(r.divisors)
	r.divisors = slices.Compact(r.divisors)
	r.caseOf = func(row int32) int {
		n := tree
		for n.yes != nil {
			if x.passes(row, n.test) {
				n = n.yes
			} else {
				n = n.no
			}
		}
		return caseOf[n]
	}
	r.sentence = func(bool) string { return s.casesSentence(r) }
	return r
}

// listRule answers by the first divisor that divides the subject.
func (s *Sample) listRule(groups *grouping, divisors []uint64, answers []int, otherwise int) *rule {
	r := &rule{groups: groups, divisors: divisors}
	for i, d := range divisors {
		r.cases = append(r.cases, ruleCase{s.condition(d, nil), answers[i]})
	}
	r.cases = append(r.cases, ruleCase{"otherwise", otherwise})
	r.caseOf = func(row int32) int { return firstDivisor(divisors, s.subjects[row]) }
	return r
}

// firstDivisor returns the position of the first divisor of n, or the list's length if it has none.
func firstDivisor(divisors []uint64, n uint64) int {
	for i, d := range divisors {
		if n%d == 0 {
			return i
		}
	}
	return len(divisors)
}

// asksForGCD reports whether the labels are gcds, so that those that were learned can be told.
func (s *Sample) asksForGCD() bool {
	return s.Column == "gcd" && len(s.Inputs) > 1 && !s.Classes.Unlabelled
}

// learnedGCDRule is what Charton (arXiv 2308.15594) saw transformers do: answer with the largest
// divisor of the gcd among the values that they have learned.
func (s *Sample) learnedGCDRule(answers *grouping) *rule {
	var divisors []uint64
	var groups []int
	for _, label := range slices.Backward(s.labelsOf(s.search)) {
		value, err := strconv.ParseUint(label.Label, 10, 64)
		group := slices.IndexFunc(answers.names, func(names []string) bool { return names[0] == label.Label })
		if label.Learned && err == nil && value > 1 && group >= 0 {
			divisors, groups = append(divisors, value), append(groups, group)
		}
	}
	r := s.listRule(answers, divisors, groups, answers.census(s.search).commonest())
	r.sentence = func(bool) string {
		return "the model answers with the largest value that it has learned and that divides the gcd"
	}
	return r
}

// countRule answers by how many of the shown primes divide the subject, whichever they are. A model
// that shares one table of residues between its moduli tends to learn that first.
func (s *Sample) countRule(x *index, groups *grouping) *rule {
	const most = 4 // stands for that many or more
	primes, _ := arith.PrimePowers(s.Moduli)
	shown := make([]int, len(x.tests))
	for i, test := range x.tests {
		if _, ok := slices.BinarySearch(primes, test.power); ok {
			shown[i] = 1
		}
	}
	r := &rule{groups: groups, divisors: primes, caseOf: func(row int32) (count int) {
		for _, test := range x.of(row) {
			count += shown[test]
		}
		return min(count, most)
	}}
	var counts [][]uint64 // runs with the same answer
	for count, c := range groups.censuses(s.search, most+1, r.caseOf) {
		group := c.commonest()
		if count == 0 || c.total() > 0 && group != r.cases[count-1].group {
			counts = append(counts, nil)
		} else {
			group = r.cases[count-1].group
		}
		counts[len(counts)-1] = append(counts[len(counts)-1], uint64(count))
		r.cases = append(r.cases, ruleCase{fmt.Sprintf("%d of the primes divide %s", count, s.subject()), group})
	}
	r.cases[most].condition = "at least " + r.cases[most].condition
	r.sentence = func(bool) string {
		clauses := make([]string, len(counts))
		for i, run := range counts {
			when := either(spell(run))
			if i == len(counts)-1 {
				when = fmt.Sprint(run[0], " or more")
			}
			clauses[i] = fmt.Sprintf("%s when that is %s", either(groups.names[r.cases[run[0]].group]), when)
		}
		return fmt.Sprintf("the model counts how many of its %d primes divide %s, and answers %s", len(primes), s.subject(), strings.Join(clauses, ", but "))
	}
	return r
}

// residueRule answers by n modulo one small number, the least that does about as well as any.
// It covers models that use more of a residue than whether it is 0.
func (s *Sample) residueRule(answers *grouping) *rule {
	const largest, rowsPerResidue, trialRows = 256, 25, 1 << 13
	var trial []int32
	for at := 0; at < len(s.search); at += 1 + len(s.search)/trialRows {
		trial = append(trial, s.search[at])
	}
	modulus, fewest := uint64(1), len(trial)
	for m := uint64(2); m <= min(largest, uint64(len(trial)/rowsPerResidue)); m++ {
		errors := 0
		for _, c := range s.byResidue(answers, trial, m) {
			errors += c.errors()
		}
		if errors < fewest-len(trial)/50 {
			modulus, fewest = m, errors
		}
	}
	r := &rule{groups: answers, divisors: []uint64{modulus}, caseOf: func(row int32) int { return int(s.subjects[row] % modulus) }}
	identity := true
	for residue, c := range s.byResidue(answers, s.search, modulus) {
		r.cases = append(r.cases, ruleCase{fmt.Sprintf("n mod %d is %d", modulus, residue), c.commonest()})
		identity = identity && answers.names[c.commonest()][0] == strconv.Itoa(residue)
	}
	r.sentence = func(bool) string {
		if identity {
			return fmt.Sprintf("the model answers with n mod %d", modulus)
		}
		return fmt.Sprintf("the model's answer depends only on n mod %d", modulus)
	}
	return r
}

func (s *Sample) byResidue(answers *grouping, rows []int32, modulus uint64) []census {
	return answers.censuses(rows, int(modulus), func(row int32) int { return int(s.subjects[row] % modulus) })
}

func (r *rule) primes() []uint64 {
	primes, _ := arith.PrimePowers(r.divisors)
	return primes
}
