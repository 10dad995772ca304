package learn

import (
	"context"
	"sort"

	"github.com/sieveline/sieveline/artifacts/table"
)

// A Source feeds the labelled rows of a table to training. It implements train.Source.
type Source struct {
	codec *Codec
	table *table.Table
	runs  []Run
	// ends holds the number of labelled rows up to the end of each run.
	ends []int64
}

// NewSource returns the given runs of a table, which must not be empty, as one sequence of rows.
func NewSource(codec *Codec, t *table.Table, runs []Run) *Source {
	s := &Source{codec: codec, table: t, runs: runs}
	var rows int64
	for _, run := range runs {
		rows += run.Hi - run.Lo
		s.ends = append(s.ends, rows)
	}
	return s
}

// Rows returns the number of labelled rows.
func (s *Source) Rows() int64 {
	return s.ends[len(s.ends)-1]
}

// position returns where a labelled row is in the table.
func (s *Source) position(row int64) int64 {
	run := sort.Search(len(s.ends), func(i int) bool { return s.ends[i] > row })
	return s.runs[run].Hi - (s.ends[run] - row)
}

// Load passes on the network's inputs and labels for the labelled rows lo to hi, in chunks that fit the cache.
func (s *Source) Load(ctx context.Context, lo, hi int64, receive func(inputs, labels []int32) error) error {
	const chunkValues = 1 << 15
	c := s.codec
	width, length := c.Task.Input.Columns(), c.Task.Output.Labels()
	chunk := chunkValues / (width + length)
	inputs, labels := make([]int32, chunk*width), make([]int32, chunk*length)
	for batch, err := range s.table.Scan(ctx, s.position(lo), s.position(hi-1)+1, append(c.FeatureNames(), c.Target.Source())...) {
		if err != nil {
			return err
		}
		features, column := c.featureColumns(batch), c.Target.labels(batch.Column(len(c.Features)))
		for start, end := 0, 0; start < column.Len(); start = max(end, start+1) {
			limit := min(start+chunk, column.Len())
			if end = start; column.NullN() == 0 {
				end = limit
			}
			for end < limit && column.IsValid(end) {
				end++
			}
			c.writeInputs(inputs, features, start, end)
			c.writeLabels(labels, column, start, end)
			if err := receive(inputs[:(end-start)*width], labels[:(end-start)*length]); err != nil {
				return err
			}
		}
	}
	return nil
}
