package learn

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/sieveline/sieveline/artifacts/table"
	"github.com/sieveline/sieveline/stages/arith"
)

// An Interval is a run of row identities, both ends included. A row's identity is its n,
// or a 64-bit hash of its integers if it has several.
type Interval struct {
	First uint64 `parquet:"first"`
	Last  uint64 `parquet:"last"`
}

// Seen is the set of rows that a model was trained on, as ascending, separate intervals.
type Seen []Interval

// ReadSeen collects the identities of the labelled rows among some rows of a table.
func ReadSeen(ctx context.Context, t *table.Table, inputs []string, labelled []Run) (Seen, error) {
	var seen Seen
	position := labelled[0].Lo
	for batch, err := range t.Scan(ctx, position, labelled[len(labelled)-1].Hi, inputs...) {
		if err != nil {
			return nil, err
		}
		for _, identity := range identities(batch.Columns()) {
			if position == labelled[0].Hi {
				labelled = labelled[1:]
			}
			if position >= labelled[0].Lo {
				seen = append(seen, Interval{identity, identity})
			}
			position++
		}
	}
	return seen.Union(nil), nil
}

// Union sorts and joins two sets. It reuses the memory of the first.
func (s Seen) Union(other Seen) Seen {
	all := append(s, other...)
	slices.SortFunc(all, func(a, b Interval) int { return cmp.Compare(a.First, b.First) })
	joined := all[:0]
	for _, next := range all {
		if last := len(joined) - 1; last >= 0 && (next.First <= joined[last].Last || next.First-1 == joined[last].Last) {
			joined[last].Last = max(joined[last].Last, next.Last)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}

// mark says for each row of the input columns whether it is in the set.
func (s Seen) mark(inputs []arrow.Array) arrow.Array {
	marks := make([]bool, inputs[0].Len())
	// Neighbouring rows mostly fall in or before the same interval.
	next := 0
	for row, identity := range identities(inputs) {
		if next > 0 && identity <= s[next-1].Last || next < len(s) && identity > s[next].Last {
			next = sort.Search(len(s), func(i int) bool { return s[i].Last >= identity })
		}
		marks[row] = next < len(s) && identity >= s[next].First
	}
	return table.Array(marks)
}

func identities(inputs []arrow.Array) []uint64 {
	identities := table.Values[uint64](inputs[0])
	if len(inputs) > 1 {
		identities = slices.Clone(identities)
	}
	for _, column := range inputs[1:] {
		for row, value := range table.Values[uint64](column) {
			identities[row] = arith.Mix(identities[row]+0x9e3779b97f4a7c15) + value
		}
	}
	return identities
}
