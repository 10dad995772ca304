package arith

import "math/bits"

// IsPrime reports whether n is prime. The answer is certain: no composite below 2^64 passes
// the Baillie-PSW test.
func IsPrime(n uint64) bool {
	const primesBelow64 = 0x28208a20a08a28ac
	if n < 64 {
		return uint64(primesBelow64)>>n&1 == 1
	}
	if n%2 == 0 || n%3 == 0 || n%5 == 0 || n%7 == 0 || n%11 == 0 || n%13 == 0 || n%17 == 0 || n%19 == 0 ||
		n%23 == 0 || n%29 == 0 || n%31 == 0 || n%37 == 0 || n%41 == 0 || n%43 == 0 || n%47 == 0 {
		return false
	}
	return n < 53*53 || passesBailliePSW(n)
}

// passesBailliePSW needs an odd n with no tiny factor.
func passesBailliePSW(n uint64) bool {
	m := newMontgomery(n)
	one := m.one()
	return m.isStrongProbablePrime(one) && m.isLucasProbablePrime(one)
}

// isStrongProbablePrime is the Miller-Rabin test to base 2.
func (m montgomery) isStrongProbablePrime(one uint64) bool {
	twos := bits.TrailingZeros64(m.n - 1)
	x, power := one, m.add(one, one)
	// From the low bit up, the two products of a step do not wait for each other.
	for exponent := (m.n - 1) >> twos; exponent != 0; exponent >>= 1 {
		factor := one
		if exponent&1 == 1 {
			factor = power
		}
		x, power = m.mul(x, factor), m.mul(power, power)
	}
	if x == one {
		return true
	}
	for range twos {
		if x == m.n-one {
			return true
		}
		x = m.mul(x, x)
	}
	return false
}

// isLucasProbablePrime is the extra strong Lucas test (Grantham 2001), with Q = 1 and the
// least P ≥ 3 for which P² − 4 is no square modulo n.
func (m montgomery) isLucasProbablePrime(one uint64) bool {
	two := m.add(one, one)
	p := m.add(two, one)
	for plain := uint64(3); ; plain, p = plain+1, m.add(p, one) {
		symbol := jacobi(plain*plain-4, m.n)
		if symbol == -1 {
			break
		}
		if symbol == 0 {
			return m.n == plain+2
		}
		if plain == 20 && isSquare(m.n) { // for a square the search would not end
			return false
		}
	}
	twos := bits.TrailingZeros64(m.n + 1)
	odd := (m.n + 1) >> twos
	v, next := two, p // V(k) and V(k+1), for k the leading bits of odd
	for bit := bits.Len64(odd) - 1; bit >= 0; bit-- {
		mask := -(odd >> bit & 1)
		doubled := v ^ (v^next)&mask
		between, square := m.sub(m.mul(v, next), p), m.sub(m.mul(doubled, doubled), two)
		swap := (between ^ square) & mask
		v, next = square^swap, between^swap
	}
	// U(k) = 0 exactly when P·V(k) = 2·V(k+1).
	if (v == two || v == m.n-two) && m.mul(p, v) == m.add(next, next) {
		return true
	}
	for range twos - 1 {
		if v == 0 {
			return true
		}
		v = m.sub(m.mul(v, v), two)
	}
	return false
}

func isSquare(n uint64) bool {
	root := Sqrt(n)
	return root*root == n
}

// largestPrime is the last prime below 2^64. The next is 2^64 + 13.
const largestPrime = 1<<64 - 59

// gapAfter returns the distance from n to the first prime above it.
func gapAfter(n uint64) uint64 {
	if n >= largestPrime {
		return 13 - n
	}
	gap := uint64(1)
	for !IsPrime(n + gap) {
		gap++
	}
	return gap
}
