package arith

import (
	"math"
	"math/bits"
)

// FactorCounts packs how many distinct and how many repeated prime factors an integer has, so
// that the counts of coprime integers add. The low bits are scratch space for the sieve.
type FactorCounts uint16

const (
	logMask        FactorCounts = 1<<6 - 1
	distinctFactor FactorCounts = 1 << 6 // at most 15
	repeatedFactor FactorCounts = 1 << 10
)

// Omega returns ω, the number of distinct prime factors.
func (c FactorCounts) Omega() int { return int(c % repeatedFactor / distinctFactor) }

// BigOmega returns Ω, the number of prime factors with repeats.
func (c FactorCounts) BigOmega() int { return c.Omega() + int(c/repeatedFactor) }

// Squarefree reports whether no prime factor is repeated.
func (c FactorCounts) Squarefree() bool { return c < repeatedFactor }

// Liouville returns λ = (−1)^Ω.
func (c FactorCounts) Liouville() int { return 1 - 2*(c.BigOmega()&1) }

// Moebius returns μ, which is λ on squarefree integers and 0 elsewhere.
func (c FactorCounts) Moebius() int {
	mu := 1 - 2*(c.Omega()&1)
	if !c.Squarefree() {
		mu = 0
	}
	return mu
}

// TallyBigOmega returns how many of the counts have each Ω.
func TallyBigOmega(counts []FactorCounts) (tally [64]uint64) {
	// Neighbours go to different tables, so that no addition waits for the last.
	var tables [4][1 << 16 / int(distinctFactor)]uint32
	for ; len(counts) >= 4; counts = counts[4:] {
		tables[0][counts[0]/distinctFactor]++
		tables[1][counts[1]/distinctFactor]++
		tables[2][counts[2]/distinctFactor]++
		tables[3][counts[3]/distinctFactor]++
	}
	for _, c := range counts {
		tables[0][c/distinctFactor]++
	}
	for i := range tables[0] {
		if sum := tables[0][i] + tables[1][i] + tables[2][i] + tables[3][i]; sum > 0 {
			tally[(FactorCounts(i) * distinctFactor).BigOmega()] += uint64(sum)
		}
	}
	return tally
}

// countsOf counts an ascending list of prime factors.
func countsOf(factors []uint64) (counts FactorCounts) {
	previous := uint64(0)
	for _, p := range factors {
		step := distinctFactor
		if p == previous {
			step = repeatedFactor
		}
		counts, previous = counts+step, p
	}
	return counts
}

// countFactors counts the prime factors of n without always finding them. With untilSquare it
// may stop at a repeated factor, which settles μ, and leave the counts short.
func countFactors(n uint64, untilSquare bool) FactorCounts {
	if n == 0 {
		return 0
	}
	if untilSquare && (n%4 == 0 || n%9 == 0 || n%25 == 0 || n%49 == 0) {
		return repeatedFactor
	}
	var buffer [64]uint64
	factors, rest := divideOut(buffer[:0], n, trialLimit)
	counts := countsOf(factors)
	switch {
	case rest == 1 || untilSquare && !counts.Squarefree():
		return counts
	case rest <= trialLimit*trialLimit || passesBailliePSW(rest):
		return countsOf(append(factors, rest))
	}
	return counts + countRoughComposite(rest)
}

// countRoughComposite takes a composite with no factor up to trialLimit. If it has none up to
// its cube root either, it is a product of two primes, and they need not be found.
func countRoughComposite(n uint64) FactorCounts {
	var d uint64
	if n >= divisorLimit*divisorLimit*divisorLimit {
		d = split(n)
	} else if table := nextDivisor(divisors()[oddTrialPrimes:], n, uint64(math.Cbrt(float64(n)))+1); table != nil {
		d = table[0].prime
	} else if isSquare(n) {
		return distinctFactor + repeatedFactor
	} else {
		return 2 * distinctFactor
	}
	var buffer [8]uint64
	return countsOf(appendProduct(buffer[:0], d, n/d, trialLimit))
}

// IsSquarefree reports whether no square above 1 divides n.
func IsSquarefree(n uint64) bool { return n != 0 && countFactors(n, true).Squarefree() }

// floorLog returns log₂ p rounded down, which is more than half of log₂ p.
func floorLog(p uint64) FactorCounts { return FactorCounts(bits.Len64(p) - 1) }
