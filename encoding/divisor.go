package encoding

import (
	"math"
	"math/bits"
)

// A divisor divides by multiplying, as in Barrett's reduction.
type divisor struct {
	value, reciprocal uint64
}

func newDivisor(value int) divisor {
	return divisor{uint64(value), math.MaxUint64 / uint64(value)}
}

// divide relies on the estimated quotient being short by at most one.
func (d divisor) divide(n uint64) (quotient, remainder uint64) {
	quotient, _ = bits.Mul64(n, d.reciprocal)
	remainder = n - quotient*d.value
	return quotient + 1 - (remainder-d.value)>>63, min(remainder, remainder-d.value)
}
