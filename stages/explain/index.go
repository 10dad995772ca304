package explain

import (
	"slices"

	"golang.org/x/sync/errgroup"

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
	// hints has bit k of a row set if it passes a test whose number is k modulo 64.
	hints []uint64
}

func newIndex(subjects, moduli []uint64, threads int) *index {
	limit := uint64(leastPrimeLimit)
	primes, _ := arith.PrimePowers(moduli)
	for _, p := range primes {
		if p <= powerLimit {
			limit = max(limit, p)
		}
	}
	x := &index{offsets: make([]int32, len(subjects)+1), hints: make([]uint64, len(subjects))}
	var testOf [powerLimit + 1]uint16
	for p := uint64(2); p <= limit; p++ {
		for power := p; power <= powerLimit && arith.IsPrime(p); power *= p {
			testOf[power], x.tests = uint16(len(x.tests)), append(x.tests, test{p, power})
		}
	}
	const pieceRows = 1 << 15
	pieces := make([][]uint16, (len(subjects)+pieceRows-1)/pieceRows)
	var group errgroup.Group
	group.SetLimit(threads)
	for i := range pieces {
		group.Go(func() error {
			lo := i * pieceRows
			pieces[i] = x.list(lo, subjects[lo:min(lo+pieceRows, len(subjects))], limit, &testOf)
			return nil
		})
	}
	_ = group.Wait() // no piece fails
	x.passed = slices.Concat(pieces...)
	for row := range subjects {
		x.offsets[row+1] += x.offsets[row]
	}
	return x
}

// list returns the tests that some rows pass, from the given row on. It notes their hints, and leaves
// their counts in the offsets.
func (x *index) list(first int, subjects []uint64, limit uint64, testOf *[powerLimit + 1]uint16) []uint16 {
	passed := make([]uint16, 0, 3*len(subjects))
	var factors []uint64
	for row, n := range subjects {
		start := len(passed)
		factors = arith.AppendSmallFactors(factors[:0], n, limit)
		var previous, power uint64
		for _, p := range factors {
			if p != previous {
				power = 1
			}
			if previous, power = p, power*p; power <= powerLimit {
				passed = append(passed, testOf[power])
			}
		}
		for i := 0; n == 0 && i < len(x.tests); i++ {
			passed = append(passed, uint16(i))
		}
		for _, test := range passed[start:] {
			x.hints[first+row] |= 1 << (test % 64)
		}
		x.offsets[first+row+1] = int32(len(passed) - start)
	}
	return passed
}

func (x *index) of(row int32) []uint16 { return x.passed[x.offsets[row]:x.offsets[row+1]] }

func (x *index) passes(row int32, test int) bool {
	return x.hints[row]>>(test&63)&1 != 0 && slices.Contains(x.of(row), uint16(test))
}
