package dataset

import "math"

// A field is one of the file's columns, with what a sample of its cells has shown.
type field struct {
	name string
	// origin is a file that has the column.
	origin *member
	// stored is set if the files declare a type, and agree on it.
	stored *leaf
	// The counts leave out missing values. Booleans are the words, and not 0 and 1.
	booleans, integers, floats, lists, texts int
	gaps, negative, large                    bool
	shortest, longest                        int
}

func (f *field) see(n notation, cell []byte) {
	if missing(cell) {
		f.gaps = true
	} else if value, problem := n.integer(cell); problem != notInteger {
		// An integer that is rounded or too large counts too, so that it is refused and not read as a float.
		f.integers++
		f.seeInteger(value)
	} else if _, ok := boolean(cell); ok {
		f.booleans++
	} else if values, problem := list(nil, cell); problem != notList {
		if f.lists++; f.lists == 1 {
			f.shortest = len(values)
		}
		f.shortest, f.longest = min(f.shortest, len(values)), max(f.longest, len(values))
		for _, value := range values {
			f.seeInteger(value)
		}
	} else if _, ok := n.float(cell); ok {
		f.floats++
	} else {
		f.texts++
	}
}

// merge takes in what another file has shown of the column. A type that is declared for no value, as
// for a part that is all null, gives way to any other.
func (f *field) merge(other field, m *member) {
	switch {
	case f.stored != nil && f.stored.unsupported:
	case other.stored != nil && other.stored.unsupported:
		f.stored, f.origin = other.stored, m
	case f.seen() == 0 && (other.seen() > 0 || f.stored == nil):
		f.stored = other.stored
	case other.seen() > 0 && (f.stored == nil || other.stored == nil || f.stored.kind != other.stored.kind):
		f.stored = nil
	}
	if f.lists == 0 {
		f.shortest = other.shortest
	} else if other.lists > 0 {
		f.shortest = min(f.shortest, other.shortest)
	}
	f.booleans, f.integers, f.floats = f.booleans+other.booleans, f.integers+other.integers, f.floats+other.floats
	f.lists, f.texts, f.longest = f.lists+other.lists, f.texts+other.texts, max(f.longest, other.longest)
	f.gaps, f.negative, f.large = f.gaps || other.gaps, f.negative || other.negative, f.large || other.large
}

func (f *field) seeInteger(value integer) {
	f.negative = f.negative || value.negative
	f.large = f.large || !value.negative && value.magnitude > math.MaxInt64
}

func (f *field) seen() int { return f.booleans + f.integers + f.floats + f.lists + f.texts }

func (f *field) holdsLists() bool {
	return 2*f.lists > f.seen() || f.stored != nil && f.stored.list
}

// labelKind goes by the majority, so that a stray word among integers is an error and does not
// turn them into text. Stored floats that are all whole are how pandas keeps integers with gaps.
func (f *field) labelKind(keepStored bool) kind {
	whole := kind{list: f.holdsLists()}
	if f.large && !f.negative {
		whole.scalar = scalarUnsigned
	}
	if f.stored != nil {
		exact := f.stored.decimal != nil && f.stored.decimal.Scale == 0
		if exact || !keepStored && f.stored.scalar == scalarFloat && f.integers == f.seen() && !f.stored.list {
			return whole
		}
		return f.stored.kind
	}
	switch {
	case whole.list:
		return whole
	case 2*(f.texts+f.lists) > f.seen():
		return kind{scalar: scalarText}
	case f.booleans > f.integers+f.floats:
		return kind{scalar: scalarBoolean}
	case f.floats > 0:
		return kind{scalar: scalarFloat}
	}
	return whole
}
