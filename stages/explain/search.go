package explain

import (
	"iter"
	"slices"

	"github.com/sieveline/sieveline/stages/arith"
)

// A rule is judged by how much of a constant answer's disagreement with the model it removes, so
// that agreeing with a model that nearly always says the same earns nothing.
const (
	closeFit = 0.9
	looseFit = 0.5
	// leastRows is the smallest half of a sample that is worth searching or testing.
	leastRows = 50
	// maxMerged is the most answers among which groups are sought.
	maxMerged = 16
)

// A rule sorts rows into cases, and gives each case a group of answers.
type rule struct {
	groups *grouping
	cases  []ruleCase
	caseOf func(row int32) int
	// divisors holds the numbers that the rule divides by.
	divisors []uint64
	// sentence says what the model does, without a capital or a full stop.
	sentence func(exact bool) string
	// simplified, if set, finds a plainer rule that fits about as well.
	simplified func() *rule
}

type ruleCase struct {
	condition string
	group     int
}

func (r *rule) agrees(row int32) bool {
	return r.cases[r.caseOf(row)].group == int(r.groups.ofRow[row])
}

func (r *rule) errors(rows []int32) (errors int) {
	for _, row := range rows {
		if !r.agrees(row) {
			errors++
		}
	}
	return errors
}

func (r *rule) fit(errors int, rows []int32) float64 {
	constant := r.groups.census(rows).errors()
	return float64(constant-errors) / float64(max(constant, 1))
}

// A finding is a rule that stood up on the held-out rows.
type finding struct {
	*rule
	errors int
	close  bool
}

// findRule returns nil if no rule fits.
func (s *Sample) findRule(x *index) *finding {
	answers := s.eachAnswer()
	if min(len(s.search), len(s.heldOut)) < leastRows || len(answers.names) == 0 {
		return nil
	}
	var best *rule
	var bestFit float64
	for candidate := range s.candidates(x, answers) {
		if fit := candidate.fit(candidate.errors(s.search), s.search); best == nil || fit > bestFit {
			best, bestFit = candidate, fit
		}
		if bestFit >= closeFit {
			break
		}
	}
	if best.simplified != nil && bestFit >= looseFit {
		best = best.simplified()
	}
	errors := best.errors(s.heldOut)
	if fit := best.fit(errors, s.heldOut); fit >= looseFit {
		return &finding{best, errors, fit >= closeFit}
	}
	constant := s.treeRule(x, answers, &node{census: answers.census(s.search)})
	if errors := constant.errors(s.heldOut); errors <= len(s.heldOut)/1000 {
		return &finding{constant, errors, true}
	}
	return nil
}

// candidates yields rules from the most telling down. The last ones give up on telling some
// answers apart, as with the sign of μ.
func (s *Sample) candidates(x *index, answers *grouping) iter.Seq[*rule] {
	return func(yield func(*rule) bool) {
		if s.asksForGCD() && !yield(s.learnedGCDRule(answers)) {
			return
		}
		rows := slices.Clone(s.search)
		for groups := answers; ; {
			g := grower{index: x, groups: groups}
			full := g.grow(rows)
			tree := s.treeRule(x, groups, full.pruned())
			tree.simplified = func() *rule { return s.plainest(x, g.groups, g.fewestPrimes(full.pruned(), rows)) }
			if !yield(tree) || s.Residues && !yield(s.countRule(x, groups)) {
				return
			}
			if groups == answers && len(s.Inputs) == 1 && !yield(s.residueRule(answers)) {
				return
			}
			if full.yes == nil || len(groups.names) <= 2 || len(groups.names) > maxMerged {
				return
			}
			groups = groups.merged(full.leastDistinct())
		}
	}
}

// plainest restates a tree with two answers as "a multiple of any of these, or of none", if that
// fits about as well.
func (s *Sample) plainest(x *index, groups *grouping, tree *node) *rule {
	whole := s.treeRule(x, groups, tree)
	otherwise, multiple := whole.cases[len(whole.cases)-1].group, -1
	var divisors []uint64
	twoAnswers := true
	tree.leaves(nil, func(leaf *node, path []turn) {
		if group := leaf.census.commonest(); group != otherwise {
			twoAnswers, multiple = twoAnswers && (multiple < 0 || multiple == group), group
			divisors = append(divisors, x.product(path))
		}
	})
	if !twoAnswers || multiple < 0 {
		return whole
	}
	slices.Sort(divisors)
	var least []uint64
	for _, d := range divisors {
		if !slices.ContainsFunc(least, func(smaller uint64) bool { return d%smaller == 0 }) {
			least = append(least, d)
		}
	}
	list := s.listRule(groups, least, slices.Repeat([]int{multiple}, len(least)), otherwise)
	list.sentence = func(exact bool) string {
		return s.multiplesSentence(least, groups.names[multiple], groups.names[otherwise], exact)
	}
	if list.errors(s.search) > tolerated(tree.errors()) {
		return whole
	}
	return list
}

// product returns the least integer that passes the tests that a path passes.
func (x *index) product(path []turn) uint64 {
	product := uint64(1)
	for _, t := range path {
		if power := x.tests[t.test].power; t.passed {
			product *= power / arith.GCD(product, power)
		}
	}
	return product
}
