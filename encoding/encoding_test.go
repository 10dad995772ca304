package encoding

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/sieveline/sieveline/internal/property"
)

func encoded(s Scheme, integers []uint64) [][]int32 {
	columns := make([][]int32, len(s.Features()))
	for i := range columns {
		columns[i] = make([]int32, len(integers))
	}
	s.Encode(integers, columns)
	return columns
}

// drawIntegers gives a consecutive run or scattered integers, up to the top of the range.
func drawIntegers(t *rapid.T) []uint64 {
	integers := rapid.SliceOfN(rapid.Uint64(), 1, 300).Draw(t, "integers")
	if rapid.Bool().Draw(t, "consecutive") {
		for i := range integers {
			integers[i] = integers[0] + uint64(i)
		}
	}
	return integers
}

func TestSparseIndicesRebuildTheInteger(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		integers := drawIntegers(t)
		s := Scheme{Kind: "sparse", Shape: rapid.SliceOfN(rapid.IntRange(1, 200), 3, 3).Draw(t, "shape"), Origin: slices.Min(integers)}
		if _, err := s.Fit(s.Origin, slices.Max(integers)); err != nil {
			misfit, _ := errors.AsType[*Misfit](err)
			if _, err := fmt.Sscanf(misfit.Hint, "shape: [%d, %d, %d] would fit", &s.Shape[0], &s.Shape[1], &s.Shape[2]); err != nil {
				t.Fatalf("hint %q: %v", misfit.Hint, err)
			}
		}
		if _, err := s.Fit(s.Origin, slices.Max(integers)); err != nil || slices.Max(s.Shape) > MaxSide {
			t.Fatalf("the suggested shape %v does not fit: %v", s.Shape, err)
		}
		columns := encoded(s, integers)
		for row, want := range integers {
			var position uint64
			for axis, side := range s.Shape {
				if index := columns[axis][row]; index < 0 || int(index) >= side {
					t.Fatalf("index %d on a side of %d", index, side)
				}
				position = position*uint64(side) + uint64(columns[axis][row])
			}
			if s.Origin+position != want {
				t.Fatalf("%d came back as %d", want, s.Origin+position)
			}
		}
	})
}

func TestSparseShapeHoldsExactlyItsVolume(t *testing.T) {
	s := Scheme{Kind: "sparse", Shape: []int{2, 3, 5}, Origin: 10}
	if _, err := s.Fit(10, 39); err != nil {
		t.Error(err)
	}
	for _, span := range [][2]uint64{{10, 40}, {9, 20}} {
		if _, err := s.Fit(span[0], span[1]); err == nil {
			t.Errorf("%v fits", span)
		}
	}
}

func TestResiduesMatchDivision(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		integers := append(drawIntegers(t), rapid.SliceOfN(rapid.Just(uint64(math.MaxUint64)), 0, 1).Draw(t, "top")...)
		s := Scheme{Kind: "residues", Moduli: rapid.SliceOfN(rapid.IntRange(2, 1<<20), 1, 5).Draw(t, "moduli")}
		for i, column := range encoded(s, integers) {
			for row, n := range integers {
				if uint64(column[row]) != n%uint64(s.Moduli[i]) {
					t.Fatalf("%d mod %d = %d", n, s.Moduli[i], column[row])
				}
			}
		}
	})
}

func TestDigitsRebuildTheInteger(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		integers := drawIntegers(t)
		s, err := Scheme{Kind: "digits", Base: rapid.IntRange(2, 2000).Draw(t, "base")}.Fit(0, slices.Max(integers))
		if err != nil {
			t.Fatal(err)
		}
		columns := encoded(s, integers)
		for row, want := range integers {
			n := new(big.Int)
			for _, column := range slices.Backward(columns) {
				n.Add(n.Mul(n, big.NewInt(int64(s.Base))), big.NewInt(int64(column[row])))
			}
			if !n.IsUint64() || n.Uint64() != want {
				t.Fatalf("%d came back as %d", want, n)
			}
		}
	})
}
