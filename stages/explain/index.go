package explain

import (
	"slices"

	"github.com/sieveline/sieveline/stages/arith"
)

const (
	// Every search covers the first 100 primes, and goes on to a model's own moduli up to a limit.
	leastPrimeLimit = 541
	// powerLimit bounds the primes and the prime powers that a rule may use.
	powerLimit = 1 << 13
)

// A test asks whether a power of a prime divides a row's subject.
type test struct {
	prime, power uint64
}

// An index lists the tests that each row passes, which are few.
type index struct {
	tests   []test
	offsets []int32
	passed  []uint16
}

func newIndex(subjects, moduli []uint64) *index {
	limit := uint64(leastPrimeLimit)
	primes, _ := arith.PrimePowers(moduli)
	for _, p := range primes {
		if p <= powerLimit {
			limit = max(limit, p)
		}
	}
	x := &index{offsets: make([]int32, 1, len(subjects)+1), passed: make([]uint16, 0, 3*len(subjects))}
	var testOf [powerLimit + 1]uint16
	for p := uint64(2); p <= limit; p++ {
		for power := p; power <= powerLimit && arith.IsPrime(p); power *= p {
			testOf[power], x.tests = uint16(len(x.tests)), append(x.tests, test{p, power})
		}
	}
	var factors []uint64
	for _, n := range subjects {
		factors = arith.AppendSmallFactors(factors[:0], n, limit)
		var previous, power uint64
		for _, p := range factors {
			if p != previous {
				power = 1
			}
			if previous, power = p, power*p; power <= powerLimit {
				x.passed = append(x.passed, testOf[power])
			}
		}
		for i := 0; n == 0 && i < len(x.tests); i++ {
			x.passed = append(x.passed, uint16(i))
		}
		x.offsets = append(x.offsets, int32(len(x.passed)))
	}
	return x
}

func (x *index) of(row int32) []uint16 { return x.passed[x.offsets[row]:x.offsets[row+1]] }

func (x *index) passes(row int32, test int) bool { return slices.Contains(x.of(row), uint16(test)) }
