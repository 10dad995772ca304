package learn

import (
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

// Seen is a set of rows that a model was trained on, as ascending, separate intervals.
type Seen []Interval

// ListSeen passes on the identities of the labelled rows of a table, as a set for about every so many rows.
func ListSeen(ctx context.Context, t *table.Table, inputs []string, target Target, labelled Labelled, setRows int, write func(Seen) error) error {
	rows := labelled.Span()
	var held []uint64
	var set Seen
	for batch, err := range t.Scan(ctx, rows.Lo, rows.Hi, append(slices.Clone(inputs), target.Source())...) {
		if err != nil {
			return err
		}
		labels := batch.Column(len(inputs))
		for row, identity := range identities(batch.Columns()[:len(inputs)]) {
			if labels.IsValid(row) {
				held = append(held, identity)
			}
		}
		if rows.Lo += batch.NumRows(); len(held) < setRows && rows.Lo < rows.Hi {
			continue
		}
		slices.Sort(held)
		set = slices.Grow(set[:0], len(held))
		for _, identity := range held {
			set = set.with(Interval{identity, identity})
		}
		if err := write(set); err != nil {
			return err
		}
		held = held[:0]
	}
	return nil
}

// with adds an interval that starts no earlier than any other.
func (s Seen) with(next Interval) Seen {
	if last := len(s) - 1; last >= 0 && (next.First <= s[last].Last || next.First-1 == s[last].Last) {
		s[last].Last = max(s[last].Last, next.Last)
		return s
	}
	return append(s, next)
}

// Columns returns the set as a table's columns.
func (s Seen) Columns() []arrow.Array {
	firsts, lasts := make([]uint64, len(s)), make([]uint64, len(s))
	for i, interval := range s {
		firsts[i], lasts[i] = interval.First, interval.Last
	}
	return []arrow.Array{table.Array(firsts), table.Array(lasts)}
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
