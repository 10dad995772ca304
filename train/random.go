package train

import "math/bits"

// key names one random number. Deriving keys from keys makes each draw a function of the seed, its
// purpose and its step, so there is no generator whose state a checkpoint would have to hold.
type key uint64

// The purposes that keys are derived for.
const (
	forWindows = iota
	forRows
	forBlocks
)

// with derives a key by SplitMix64.
func (k key) with(n int) key {
	k += key(n+1) * 0x9e3779b97f4a7c15
	k = (k ^ k>>30) * 0xbf58476d1ce4e5b9
	k = (k ^ k>>27) * 0x94d049bb133111eb
	return k ^ k>>31
}

// below returns the key as a uniform integer from 0 up to n.
func (k key) below(n int) int {
	high, _ := bits.Mul64(uint64(k), uint64(n))
	return int(high)
}

// permute returns element i of a random permutation of 0 up to n, in constant memory: a Feistel network
// permutes the next power of two, and is applied again until the value is below n.
func (k key) permute(i, n int) int {
	width := max(bits.Len(uint(n-1)), 4)
	low := width / 2
	for {
		left, right := i>>low, i&(1<<low-1)
		for round := range 3 {
			left ^= k.with(right<<3 | round).below(1 << (width - low))
			right ^= k.with(left<<3 | 4 | round).below(1 << low)
		}
		if i = left<<low | right; i < n {
			return i
		}
	}
}
