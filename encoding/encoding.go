// Package encoding turns integers into the feature columns that a network reads.
package encoding

import (
	"fmt"
	"maps"
	"slices"
)

// A Scheme is an encoding with all its parameters. Two tables can feed one model only
// if their schemes are equal.
type Scheme struct {
	Kind string `json:"kind"`
	// Shape and Origin belong to the sparse encoding.
	Shape  []int  `json:"shape,omitempty"`
	Origin uint64 `json:"origin,omitempty"`
	// Moduli belong to residues.
	Moduli []int `json:"moduli,omitempty"`
	// Base and Digits belong to digits.
	Base   int `json:"base,omitempty"`
	Digits int `json:"digits,omitempty"`
}

// A Feature is one column of an encoding.
type Feature struct {
	Name string
	// Size is the number of values that the column takes, counted from 0.
	Size int
}

// An encoder is one kind of encoding.
type encoder interface {
	// fit fills in what the scheme leaves open, so that it covers first to last.
	fit(s Scheme, first, last uint64) (Scheme, error)
	features(s Scheme) []Feature
	encode(s Scheme, integers []uint64, columns [][]int32)
}

var encoders = map[string]encoder{
	"sparse":   sparse{},
	"residues": residues{},
	"digits":   digits{},
}

// Kinds lists the encodings.
func Kinds() []string {
	return slices.Sorted(maps.Keys(encoders))
}

// Fit completes the scheme for the integers from first to last, or returns a [*Misfit].
func (s Scheme) Fit(first, last uint64) (Scheme, error) {
	return encoders[s.Kind].fit(s, first, last)
}

// Features lists the columns that the scheme makes from each of the named inputs. Those of
// the first input go by their plain names, and the others' begin with the input's name.
func (s Scheme) Features(inputs ...string) []Feature {
	features := encoders[s.Kind].features(s)
	each := len(features)
	for i := 1; i < len(inputs); i++ {
		for _, feature := range features[:each] {
			features = append(features, Feature{inputs[i] + "_" + feature.Name, feature.Size})
		}
	}
	return features
}

// Encode fills one column for each feature of one input. The scheme must fit the integers.
func (s Scheme) Encode(integers []uint64, columns [][]int32) {
	encoders[s.Kind].encode(s, integers, columns)
}

// A Misfit says why a scheme cannot encode some integers.
type Misfit struct {
	Setting, Cause, Hint string
}

func (m *Misfit) Error() string {
	return fmt.Sprintf("%s: %s", m.Setting, m.Cause)
}
