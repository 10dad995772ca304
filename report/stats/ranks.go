package stats

import "math"

// Rank orders scores from the highest down, as unsigned integers. Equal scores have equal ranks.
func Rank(score float32) uint32 {
	word := math.Float32bits(score + 0) // adding 0 turns −0 into 0
	return word ^ ^uint32(int32(word)>>31)>>1
}

// Score undoes Rank.
func Score(rank uint32) float32 {
	return math.Float32frombits(rank ^ ^uint32(int32(rank)>>31)>>1)
}

// Ties counts the positive and negative examples that share each key. Keys ascend. A key is a
// Rank, with the number of its curve in the upper half.
type Ties struct {
	Keys                 []uint64
	Positives, Negatives []uint32
}

// Slice returns the entries from lo up to hi.
func (t Ties) Slice(lo, hi int) Ties {
	return Ties{t.Keys[lo:hi], t.Positives[lo:hi], t.Negatives[lo:hi]}
}

// Append adds entries with greater keys.
func (t *Ties) Append(more Ties) {
	*t = Ties{append(t.Keys, more.Keys...), append(t.Positives, more.Positives...), append(t.Negatives, more.Negatives...)}
}

// MakeTies returns so many empty entries.
func MakeTies(length int) Ties {
	return Ties{make([]uint64, length), make([]uint32, length), make([]uint32, length)}
}

// Example packs a score and whether its example is positive, for Tally.
func Example(score float32, positive bool) uint64 {
	example := uint64(Rank(score)) << 1
	if positive {
		example++
	}
	return example
}

// Tally counts the ties among the examples of one curve, which it reorders.
func Tally(curve int, examples []uint64) Ties {
	examples = sortByRank(examples)
	distinct, previous := 0, uint64(math.MaxUint64)
	for _, example := range examples {
		if example>>1 != previous {
			distinct++
		}
		previous = example >> 1
	}
	ties, at := MakeTies(distinct), -1
	previous = math.MaxUint64
	for _, example := range examples {
		if example>>1 != previous {
			at++
		}
		previous = example >> 1
		ties.Keys[at] = uint64(curve)<<32 | previous
		ties.Positives[at] += uint32(example & 1)
		ties.Negatives[at] += uint32(^example & 1)
	}
	return ties
}

// sortByRank is a radix sort, which is some ten times as fast here as one by comparisons.
func sortByRank(examples []uint64) []uint64 {
	const digitBits, mask = 11, 1<<11 - 1
	var starts [3][mask + 1]uint32
	for _, example := range examples {
		starts[0][example>>1&mask]++
		starts[1][example>>(1+digitBits)&mask]++
		starts[2][example>>(1+2*digitBits)&mask]++
	}
	spare := make([]uint64, len(examples))
	for pass := range starts {
		next, total, shift := &starts[pass], uint32(0), uint(1+pass*digitBits)&63
		for digit, count := range next {
			next[digit], total = total, total+count
		}
		for _, example := range examples {
			digit := example >> shift & mask
			spare[next[digit]] = example
			next[digit]++
		}
		examples, spare = spare, examples
	}
	return examples
}

// Merge joins tallies. A key may then repeat, since a sum of counts need not fit 32 bits.
func Merge(tallies []Ties) Ties {
	switch len(tallies) {
	case 0:
		return Ties{}
	case 1:
		return tallies[0]
	}
	a, b := Merge(tallies[:len(tallies)/2]), Merge(tallies[len(tallies)/2:])
	merged := MakeTies(len(a.Keys) + len(b.Keys))
	i, j := 0, 0
	for i < len(a.Keys) && j < len(b.Keys) {
		// Both sides are loaded first, so that the choice compiles to moves and not to a branch.
		key, positives, negatives, fromB := a.Keys[i], a.Positives[i], a.Negatives[i], 0
		otherKey, otherPositives, otherNegatives := b.Keys[j], b.Positives[j], b.Negatives[j]
		if otherKey < key {
			fromB = 1
		}
		mask := -uint32(fromB)
		merged.Keys[i+j] = min(key, otherKey)
		merged.Positives[i+j] = positives ^ (positives^otherPositives)&mask
		merged.Negatives[i+j] = negatives ^ (negatives^otherNegatives)&mask
		i, j = i+1-fromB, j+fromB
	}
	merged = merged.Slice(0, i+j)
	merged.Append(a.Slice(i, len(a.Keys)))
	merged.Append(b.Slice(j, len(b.Keys)))
	return merged
}
