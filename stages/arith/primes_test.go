package arith

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

func countPrimes(r Range, block uint64) (count int) {
	var sieve primeSieve
	for first := r.First; ; first += block {
		last := first + min(block-1, r.Last-first)
		for range setBits(sieve.primes(Range{first, last})) {
			count++
		}
		if last == r.Last {
			return count
		}
	}
}

func TestKnownPrimeCounts(t *testing.T) {
	for r, want := range map[Range]int{
		{0, 1e8}:                     5_761_455,
		{1e6, 3e6 - 1}:               138_318,
		{1e12, 1e12 + 1e8 - 1}:       3_618_282,
		{1<<32 - 5000, 1<<32 + 4999}: 466,
		{largestPrime, 1<<64 - 1}:    1,
	} {
		if got := countPrimes(r, 1<<22); got != want {
			t.Errorf("%v holds %d primes, want %d", r, got, want)
		}
	}
}

func TestPrimeCountIsTheSameForAnyBlockSize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 30 {
		block := 20 + random.Uint64N(1<<random.IntN(21))
		if got := countPrimes(Range{0, 1e6}, block); got != 78_498 {
			t.Errorf("blocks of %d find %d primes", block, got)
		}
	}
}

func TestSieveAndPrimalityTestAgreeWithMathBig(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	var sieve primeSieve
	for i := range 400 {
		first := random.Uint64() >> random.IntN(64)
		if i < 40 {
			first = math.MaxUint64 - uint64(i)*7
		}
		r := Range{first, first + min(random.Uint64N(300), math.MaxUint64-first)}
		bitmap := sieve.primes(r)
		for k := range 8 * len(bitmap) {
			n := first + uint64(k)
			inside := uint64(k) <= r.Last-first
			want := inside && new(big.Int).SetUint64(n).ProbablyPrime(0)
			if hasBit(bitmap, k) != want || inside && IsPrime(n) != want {
				t.Fatalf("%d in %v: sieve %v, test %v, want %v", n, r, hasBit(bitmap, k), IsPrime(n), want)
			}
		}
	}
}

func TestPrimalityTestAgreesWithSieve(t *testing.T) {
	bitmap := new(primeSieve).primes(Range{0, 2e6})
	for n := range 2_000_000 {
		if IsPrime(uint64(n)) != hasBit(bitmap, n) {
			t.Fatalf("they differ at %d", n)
		}
	}
}

func TestPseudoprimesAreComposite(t *testing.T) {
	for _, n := range []uint64{3_215_031_751, 3_825_123_056_546_413_051, 1093 * 1093, 3511 * 3511, 341_550_071_728_321} {
		if IsPrime(n) {
			t.Errorf("%d passed as prime", n)
		}
	}
}

func TestFirstPrimes(t *testing.T) {
	if got := FirstPrimes(5); !slices.Equal(got, []uint64{2, 3, 5, 7, 11}) {
		t.Errorf("got %v", got)
	}
	for k, want := range map[int]uint64{1: 2, 100: 541, 200: 1223, 1e5: 1_299_709} {
		if got := FirstPrimes(k)[k-1]; got != want {
			t.Errorf("prime number %d is %d, want %d", k, got, want)
		}
	}
}

func TestSqrtAroundSquares(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 100_000 {
		root := max(1, uint64(random.Uint32()))
		if Sqrt(root*root) != root || Sqrt(root*root-1) != root-1 || Sqrt(root*root+2*root) != root {
			t.Fatalf("wrong near %d²", root)
		}
	}
	if Sqrt(math.MaxUint64) != math.MaxUint32 {
		t.Error("wrong at the top")
	}
}
