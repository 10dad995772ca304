// Package arith is the number theory of 64-bit integers: sieves, primality, factoring, the
// label columns built on them, and exact densities. It knows nothing of tables or pipelines.
package arith

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"slices"
	"sync"
)

// maxSievingPrime bounds the shared table at 15 MiB. Above its square, sieves leave
// candidates that are settled one by one.
const maxSievingPrime = 1 << 26

// primeTable holds every prime up to limit. It only grows, so its prefixes can be shared.
var primeTable = struct {
	sync.Mutex
	primes []uint32
	limit  uint64
}{primes: []uint32{2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31}, limit: 36}

// primesUpTo returns the primes p ≤ limit < 2^32. The caller must not change them.
func primesUpTo(limit uint64) []uint32 {
	table := &primeTable
	table.Lock()
	defer table.Unlock()
	for table.limit < limit {
		const step = 1 << 22
		next := Range{table.limit + 1, min(table.limit*table.limit, table.limit+step, limit+limit/16)}
		bitmap := new(primeSieve).candidates(next, through(table.primes, Sqrt(next.Last)))
		for i := range setBits(bitmap) {
			table.primes = append(table.primes, uint32(next.First)+uint32(i))
		}
		table.limit = next.Last
	}
	return through(table.primes, limit)
}

// through cuts an ascending list of primes after the last that is at most limit.
func through(primes []uint32, limit uint64) []uint32 {
	count, _ := slices.BinarySearch(primes, uint32(min(limit+1, math.MaxUint32)))
	return primes[:count:count]
}

// FirstPrimes returns the k smallest primes, for k up to 1e8.
func FirstPrimes(k int) []uint64 {
	// Rosser's bound: the k-th prime is below k(ln k + ln ln k) from k = 6 on.
	x := float64(max(k, 6))
	table := primesUpTo(uint64(x * (math.Log(x) + math.Log(math.Log(x)))))
	primes := make([]uint64, k)
	for i := range primes {
		primes[i] = uint64(table[i])
	}
	return primes
}

// Sqrt returns the square root of n, rounded down.
func Sqrt(n uint64) uint64 {
	root := min(uint64(math.Sqrt(float64(n))), math.MaxUint32)
	if root*root > n {
		root--
	}
	return root
}

// setBits yields the positions of the ones in a bitmap of whole 64-bit words.
func setBits(bitmap []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; at < len(bitmap); at += 8 {
			for word := binary.LittleEndian.Uint64(bitmap[at:]); word != 0; word &= word - 1 {
				if !yield(at*8 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// bitmapBytes is the size of a bitmap of whole 64-bit words that holds count bits.
func bitmapBytes(count int) int { return (count + 63) / 64 * 8 }

func hasBit(bitmap []byte, i int) bool { return bitmap[i>>3]>>(i&7)&1 != 0 }

func setBit(bitmap []byte, i int) { bitmap[i>>3] |= 1 << (i & 7) }

func clearBit(bitmap []byte, i int) { bitmap[i>>3] &^= 1 << (i & 7) }

// resize returns a slice of the given length and arbitrary content, reusing s if it can.
func resize[T any](s []T, length int) []T {
	if cap(s) < length {
		return make([]T, length)
	}
	return s[:length]
}
