package arith

import "math/bits"

// montgomery does arithmetic modulo an odd n on values scaled by 2^64, which needs no division.
type montgomery struct {
	n, inverse uint64
}

func newMontgomery(n uint64) montgomery { return montgomery{n, inverse64(n)} }

// inverse64 returns the inverse of an odd n modulo 2^64. Each Newton step doubles the five
// correct bits of the first guess.
func inverse64(n uint64) uint64 {
	x := 3*n ^ 2
	x *= 2 - n*x
	x *= 2 - n*x
	x *= 2 - n*x
	return x * (2 - n*x)
}

// from scales x.
func (m montgomery) from(x uint64) uint64 {
	_, scaled := bits.Div64(x%m.n, 0, m.n)
	return scaled
}

func (m montgomery) one() uint64 { return -m.n % m.n }

func (m montgomery) mul(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	carry, _ := bits.Mul64(low*m.inverse, m.n)
	return m.sub(high, carry)
}

func (m montgomery) add(a, b uint64) uint64 { return m.sub(a, m.n-b) }

func (m montgomery) sub(a, b uint64) uint64 {
	difference := a - b
	if a < b {
		difference += m.n
	}
	return difference
}

// GCD returns the greatest common divisor, with GCD(0, 0) = 0.
func GCD(a, b uint64) uint64 {
	if a == 0 || b == 0 {
		return a | b
	}
	twos := bits.TrailingZeros64(a | b)
	a >>= bits.TrailingZeros64(a)
	b >>= bits.TrailingZeros64(b)
	for a != b {
		zeros := bits.TrailingZeros64(a - b)
		a, b = min(a, b), (max(a, b)-min(a, b))>>(zeros&63)
	}
	return a << twos
}

// jacobi returns the Jacobi symbol (a/n) for an odd n.
func jacobi(a, n uint64) int {
	var flips uint64
	for a %= n; a != 0; a, n = n%a, a {
		twos := uint64(bits.TrailingZeros64(a))
		a >>= twos
		flips ^= twos&(n>>1^n>>2) ^ (a&n)>>1
	}
	if n != 1 {
		return 0
	}
	return 1 - 2*int(flips&1)
}

// Kronecker returns the Kronecker symbol (d/n).
func Kronecker(d int64, n uint64) int {
	size := uint64(max(d, -d))
	if n == 0 {
		if size == 1 {
			return 1
		}
		return 0
	}
	if (size|n)&1 == 0 {
		return 0
	}
	twos := bits.TrailingZeros64(n)
	n >>= twos
	symbol := jacobi(size, n)
	if twos&1 == 1 && (size&7 == 3 || size&7 == 5) {
		symbol = -symbol
	}
	if d < 0 && n&3 == 3 {
		symbol = -symbol
	}
	return symbol
}
