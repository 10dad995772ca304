package stages

import (
	"cmp"
	"math"

	"github.com/sieveline/sieveline/artifacts/table"
	"github.com/sieveline/sieveline/stages/arith"
)

// A Size brackets a number of stored bytes. Least must hold for any data, since a plan is refused
// on it. Most is what data that compresses badly takes. The zero value is small or unknown.
type Size struct {
	Least, Most float64
}

// Plus adds two sizes.
func (s Size) Plus(other Size) Size { return Size{s.Least + other.Least, s.Most + other.Most} }

func (s Size) times(count int64) Size {
	return Size{s.Least * float64(max(count, 0)), s.Most * float64(max(count, 0))}
}

// bytesFor is the information in a uniform choice among so many values.
func bytesFor(values float64) float64 { return math.Log2(max(values, 1)) / 8 }

// The figures below are bytes a row, measured on ranges from 0 to 2^64.

var (
	consecutiveSize = Size{0.0005, 0.002}
	rankSize        = Size{0, 3}
	blockSize       = Size{0, 10}
)

// labelSizes lists the labels whose size hardly depends on that of n.
var labelSizes = map[string]Size{
	"is_prime": {0.02, 0.13}, "squarefree": {0, 0.13}, "moebius": {0.12, 0.26}, "liouville": {0.12, 0.26},
	"big_omega": {0.2, 1}, "omega": {0.2, 0.51}, "smallest_factor": {0.3, 1}, "divisor_count": {0.3, 2}, "prime_gap": {0.05, 1.2},
}

func (s labelSet) rowSize(integer Size, last uint64) (size Size) {
	for _, label := range s {
		own, listed := labelSizes[label.Name]
		switch {
		case listed:
			// Small integers that are drawn again and again hold little information.
			own.Least = min(own.Least, cmp.Or(integer.Least/8, own.Least))
		case label.Type == arith.Bool:
			own.Most = 0.13
		case label.Type == arith.Int8:
			own.Most = 0.26
		case label.OnTuples:
			own.Most = 2
		default:
			own = Size{cmp.Or(integer.Least, bytesFor(float64(last))) / 2, bytesFor(float64(last)) + 1}
		}
		size = size.Plus(own)
	}
	return size
}

func (s *Sample) integerSize() Size {
	size := Size{bytesFor(float64(s.Range.Last - s.Range.First)), 8}
	if s.Distribution != "uniform" {
		size.Least /= 2
	}
	return size
}

// rowSize is that of the features.
func (e *Encode) rowSize(encoded Table) (size Size) {
	features := e.scheme.Features(e.Input.Descriptor.InputColumns()...)
	if e.Input.Descriptor.Consecutive {
		cycles := table.CycleRowBytes(encoded.Schema, e.scheme.Moduli)
		return Size{0.0004, 0.015}.times(int64(len(features))).Plus(Size{cycles, cycles})
	}
	for _, feature := range features {
		information := bytesFor(float64(feature.Size))
		if size.Most += information + 0.3; e.Encoding == "residues" {
			size.Least += min(information, e.Input.integer.Least)
		}
	}
	return size
}

// integersSize is that of a row's n and the other members of its tuple.
func (l Layout) integersSize() Size {
	if l.Descriptor.Consecutive {
		return consecutiveSize
	}
	return l.integer.times(int64(len(l.Descriptor.InputColumns())))
}

// rowSize has no floor beyond the integers, because a model may give few distinct answers.
func (p *Predict) rowSize() Size {
	floats := max(2, p.scorer.Codec.Task.Output.Classes)
	if p.Model.Descriptor.Model.WritesSequences() {
		floats = 2
	}
	return p.Input.integersSize().Plus(Size{0, 4*float64(floats) + 0.5})
}

func (t *Train) size() Size {
	copies := 1
	if t.KeepEvery > 0 {
		copies += t.model.Steps / t.KeepEvery
	}
	// Weights that start alike and are never trained stay compressible.
	return Size{2, 4}.times(int64(copies) * int64(t.layout.Size)).Plus(Size{0, 2 * t.Input.integer.Most}.times(t.rows.Len()))
}

func (f *Factorize) rowSize() (size Size) {
	if span := f.Input.Descriptor.Span; span != nil {
		size = f.Input.integersSize().Plus(Size{0, 4.5*bytesFor(float64(span.Last)) + 1})
		if f.Select != "all" {
			size.Least = 0
		} else if f.Input.Descriptor.Consecutive {
			size.Least += 2 * bytesFor(float64(span.Last))
		}
	}
	return size
}
