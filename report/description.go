package report

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/sieveline/sieveline/encoding"
)

// A descriptor is what the report needs of the descriptor that a manifest stores.
type descriptor struct {
	Span        string
	Consecutive bool
	Inputs      []string
	Only        string
	Encoding    encoding.Scheme
	Model       model
	Corrupted   []string
	Unlabelled  bool
}

type model struct {
	Target struct {
		Column string
		Mod    uint64
		AtMost *uint64 `json:"at_most"`
	}
	Classes []string
	Weights []float64
	Network struct{ Kind string }
	Steps   int64
}

// settings is what the report needs of the resolved settings of any kind of stage.
type settings struct {
	Input, Model, Across string
	Inputs               []string
	Rows, Reference      string
	Select               string
	Block, Step          int64
	Epochs               int64
	Seed                 *uint64
	IncludeSeen          bool `json:"include_seen"`
	Monitor              struct{ Rows string }
	Corrupt              struct{ Except []string }
}

func (o *output) descriptor() descriptor {
	return remembered(o, func() (descriptor, error) { return decoded[descriptor](o.Artifact.Descriptor) })
}

func (o *output) model() model { return o.descriptor().Model }

// settings is not remembered, since stages that share an artifact name their inputs differently.
func (o *output) settings() settings {
	if o == nil {
		return settings{}
	}
	// Another kind may use one of these names for another type. That field alone is then left empty.
	s, _ := decoded[settings](o.Settings)
	return s
}

func (o *output) input() *output { return o.sibling(o.settings().Input) }

// A wording is how a well-known label is spoken of.
type wording struct{ question, yes, no string }

var wordings = map[string]wording{
	"is_prime":   {"Is n prime?", "prime", "non-prime"},
	"squarefree": {"Is n squarefree?", "squarefree", "not squarefree"},
	"twin_prime": {"Is n a twin prime?", "twin prime", "other"},
	"moebius":    {question: "What is μ(n)?"},
	"liouville":  {question: "What is λ(n)?"},
	"big_omega":  {question: "What is Ω(n)?"},
	"omega":      {question: "What is ω(n)?"},
	"n":          {question: "What is n?"},
}

func (d descriptor) question() string {
	target := d.Model.Target
	switch known, ok := wordings[target.Column]; {
	case target.Mod != 0:
		return fmt.Sprintf("What is n mod %d?", target.Mod)
	case target.AtMost != nil:
		return grouped(fmt.Sprintf("Is n at most %d?", *target.AtMost))
	case len(d.Inputs) > 1:
		return fmt.Sprintf("What is %s(%s)?", target.Column, strings.Join(d.Inputs, ", "))
	case ok:
		return known.question
	}
	return fmt.Sprintf("What is %s for n?", target.Column)
}

func (m model) className(class string) string {
	known := wordings[m.Target.Column]
	return cmp.Or(map[string]string{"true": known.yes, "false": known.no}[class], class)
}

// judgedByRecall reports whether one of two classes is rare or favoured, so that accuracy says little.
func (m model) judgedByRecall() bool {
	return len(m.Classes) == 2 && (len(m.Weights) > 0 || m.Target.Column == "is_prime")
}

func (d descriptor) encoded() string {
	switch e := d.Encoding; {
	case e.Kind == "sparse":
		return "a sparse " + strings.Join(texts(e.Shape), "×") + " encoding"
	case e.Kind == "digits":
		return fmt.Sprintf("digits in base %d", e.Base)
	case len(e.Moduli) > 5:
		kind := "primes"
		if slices.ContainsFunc(e.Moduli, func(m int) bool { return !big.NewInt(int64(m)).ProbablyPrime(0) }) {
			kind = "numbers"
		}
		return fmt.Sprintf("residues modulo %d %s from %d to %d", len(e.Moduli), kind, slices.Min(e.Moduli), slices.Max(e.Moduli))
	case len(e.Moduli) > 0:
		return "residues modulo " + english.WordSeries(texts(e.Moduli), "and")
	}
	return "the encoding " + d.Encoding.Kind
}

// integers says which integers some rows of the output hold. No rows means all.
func (o *output) integers(rows string) string {
	d, chosen := o.descriptor(), stretchOf(rows)
	if rows == "" && o != nil && len(o.Artifact.Tables) > 0 {
		chosen.hi = o.Artifact.Tables[0].Rows()
	}
	start, end, _ := strings.Cut(d.Span, "..")
	if origin, ok := new(big.Int).SetString(start, 10); ok && d.Consecutive {
		at := func(row int64) *big.Int { return new(big.Int).Add(origin, big.NewInt(row)) }
		return grouped(fmt.Sprintf("%s..%s", at(chosen.lo), at(chosen.hi)))
	}
	things := "integers"
	if len(d.Inputs) > 1 {
		things = "tuples"
	}
	if past, ok := new(big.Int).SetString(end, 10); ok {
		things += grouped(fmt.Sprintf(" between %s and %s", start, past.Sub(past, big.NewInt(1))))
	}
	return line(count(chosen.hi-chosen.lo), d.Only, things)
}

// stretchOf reads rows as settings spell them, and gives no rows for anything else.
func stretchOf(rows string) (s stretch) {
	if _, err := fmt.Sscanf(rows, "%d..%d", &s.lo, &s.hi); err != nil {
		return stretch{}
	}
	return s
}

// corruption says which features of some predictions were replaced by random values.
func (o *output) corruption() string {
	const most = 4
	replaced, kept := o.descriptor().Corrupted, o.settings().Corrupt.Except
	switch {
	case len(replaced) == 0:
		return ""
	case len(replaced) <= most:
		return english.WordSeries(replaced, "and") + " random"
	case 0 < len(kept) && len(kept) <= most:
		return "all but " + english.WordSeries(kept, "and") + " random"
	}
	return fmt.Sprintf("%d features random", len(replaced))
}
