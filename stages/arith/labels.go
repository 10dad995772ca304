package arith

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Type is how a label's values are stored.
type Type int

// The types of labels.
const (
	Bool Type = iota
	Int8
	Uint8
	Uint32
	Uint64
)

// need ranks what a label asks of a batch. Labels are filled from the greatest need down, so
// that the cheaper ones can reuse what is there.
type need int

const (
	needsLittle need = iota
	needsBitmap      // of primes, and gives a bit for each integer
	needsCounts
	needsFactors
)

// Definition describes a label column, or a family of them with a parameter.
type Definition struct {
	// Name ends in a capital letter if that stands for a parameter.
	Name string
	Type Type
	// DefinedFrom is the least n that has a value. Below it the label is null.
	DefinedFrom uint64
	// OnTuples says that the label is a function of several integers.
	OnTuples bool

	needs need
	check func(p parameter) error
	fill  func(b *Batch, p parameter, out *Values) error
}

type parameter struct {
	size     uint64
	negative bool
}

// Definitions is the registry of label columns. docs/labels.md says what each means.
var Definitions = []Definition{
	{Name: "is_prime", Type: Bool, needs: needsBitmap, fill: fillIsPrime},
	{Name: "moebius", Type: Int8, DefinedFrom: 1, fill: fillMoebius},
	{Name: "squarefree", Type: Bool, DefinedFrom: 1, fill: fillSquarefree},
	{Name: "liouville", Type: Int8, DefinedFrom: 1, needs: needsCounts, fill: fillLiouville},
	{Name: "big_omega", Type: Uint8, DefinedFrom: 1, needs: needsCounts, fill: fillBigOmega},
	{Name: "omega", Type: Uint8, DefinedFrom: 1, needs: needsCounts, fill: fillOmega},
	{Name: "smallest_factor", Type: Uint64, DefinedFrom: 2, fill: fillSmallestFactor},
	{Name: "largest_factor", Type: Uint64, DefinedFrom: 2, needs: needsFactors, fill: fillLargestFactor},
	{Name: "totient", Type: Uint64, DefinedFrom: 1, needs: needsFactors, fill: fillTotient},
	{Name: "divisor_count", Type: Uint32, DefinedFrom: 1, needs: needsFactors, fill: fillDivisorCount},
	{Name: "divisor_sum", Type: Uint64, DefinedFrom: 1, needs: needsFactors, fill: fillDivisorSum},
	{Name: "smooth_B", Type: Bool, DefinedFrom: 1, check: atLeastTwo, fill: fillSmooth},
	{Name: "twin_prime", Type: Bool, needs: needsBitmap, fill: fillTwinPrime},
	{Name: "prime_gap", Type: Uint32, fill: fillPrimeGap},
	{Name: "kronecker_D", Type: Int8, check: isDiscriminant, fill: fillKronecker},
	{Name: "gcd", Type: Uint64, OnTuples: true, fill: fillGCD},
	{Name: "coprime", Type: Bool, OnTuples: true, fill: fillCoprime},
	{Name: "sum_mod_M", Type: Uint64, OnTuples: true, check: atLeastTwo, fill: fillSumMod},
	{Name: "product_mod_M", Type: Uint64, OnTuples: true, check: atLeastTwo, fill: fillProductMod},
	{Name: "increasing", Type: Bool, OnTuples: true, fill: fillIncreasing},
}

func atLeastTwo(p parameter) error {
	if p.negative || p.size < 2 {
		return errors.New("its number must be at least 2")
	}
	return nil
}

func isDiscriminant(p parameter) error {
	if p.size == 0 || p.size > math.MaxInt64 {
		return errors.New("its number must be other than 0, and below 2^63 in size")
	}
	return nil
}

// Label is one column: a definition with its parameter, if it takes one.
type Label struct {
	*Definition
	// Column is the name with the parameter filled in.
	Column string

	parameter parameter
}

// ErrUnknownLabel says that a name is not in the registry.
var ErrUnknownLabel = errors.New("no label has that name")

// ParseLabel looks up a column name such as is_prime, smooth_100 or kronecker_minus_4.
func ParseLabel(name string) (Label, error) {
	for i := range Definitions {
		d := &Definitions[i]
		if d.check == nil {
			if d.Name == name {
				return Label{Definition: d, Column: name}, nil
			}
			continue
		}
		stem := d.Name[:len(d.Name)-1]
		if text, ok := strings.CutPrefix(name+"_", stem); ok {
			digits, negative := strings.CutPrefix(strings.TrimSuffix(text, "_"), "minus_")
			size, err := strconv.ParseUint(digits, 10, 64)
			if err != nil || strconv.FormatUint(size, 10) != digits {
				return Label{}, fmt.Errorf("label %q must end in a number in plain digits", name)
			}
			p := parameter{size, negative}
			if err := d.check(p); err != nil {
				return Label{}, fmt.Errorf("label %q: %w", name, err)
			}
			return Label{d, name, p}, nil
		}
	}
	return Label{}, ErrUnknownLabel
}

// BatchLength returns how many consecutive integers up to last are best labelled at once.
func BatchLength(labels []Label, last uint64) int {
	if slices.ContainsFunc(labels, func(l Label) bool { return l.needs != needsBitmap }) {
		return FactorBatchLength(last)
	}
	return 1 << 22
}

// Fill computes the labels of the batch's integers into out, which is as long as labels and
// whose memory is reused. It fails if a value does not fit its type.
func (b *Batch) Fill(labels []Label, out []Values) error {
	for _, needs := range []need{needsFactors, needsCounts, needsBitmap, needsLittle} {
		for i, label := range labels {
			if label.needs != needs {
				continue
			}
			if err := label.fill(b, label.parameter, &out[i]); err != nil {
				return fmt.Errorf("%s: %w", label.Column, err)
			}
			b.markUndefined(label.DefinedFrom, &out[i])
		}
	}
	return nil
}

func (b *Batch) markUndefined(definedFrom uint64, out *Values) {
	out.Valid = nil
	if b.span.First >= definedFrom {
		return
	}
	out.Valid = slices.Repeat([]byte{0xff}, bitmapBytes(b.count))
	for i := range b.count {
		if b.at(i) < definedFrom {
			clearBit(out.Valid, i)
		}
	}
}
