package train

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/parquet-go/bitpack/unsafecast"

	"github.com/sieveline/sieveline/train/nets"
	"github.com/sieveline/sieveline/train/ops"
)

// table holds training rows in memory, in the narrowest integers that fit.
type table struct {
	task             nets.Task
	features, labels integers
	// loads tells a device when its copy is out of date.
	loads atomic.Int64
}

func newTable(task nets.Task, rows int) *table {
	return &table{
		task:     task,
		features: newIntegers(rows*task.Input.Columns(), slices.Max(task.Input.Values)),
		labels:   newIntegers(rows*task.Output.Labels(), task.Output.Classes),
	}
}

func rowBytes(t nets.Task) int64 {
	return int64(t.Input.Columns()*bytesFor(slices.Max(t.Input.Values)) + t.Output.Labels()*bytesFor(t.Output.Classes))
}

// load copies rows lo to hi of a source into the table, from its row at onward.
func (t *table) load(ctx context.Context, source Source, lo, hi int64, at int) error {
	t.loads.Add(1)
	columns, labelsPerRow := t.task.Input.Columns(), t.task.Output.Labels()
	return source.Load(ctx, lo, hi, func(features, labels []int32) error {
		if err := checkRows(t.task, lo, features, labels); err != nil {
			return err
		}
		t.features.put(at*columns, features)
		t.labels.put(at*labelsPerRow, labels)
		rows := len(features) / columns
		lo, at = lo+int64(rows), at+rows
		return ctx.Err()
	})
}

// checkRows keeps values that would index outside a network's tables away from the kernels.
func checkRows(task nets.Task, first int64, features, labels []int32) error {
	values := task.Input.Values
	checked := validRows(values, features)
	features = features[checked*len(values):]
	for row := first + int64(checked); len(features) > 0; row, features = row+1, features[len(values):] {
		for column, v := range features[:len(values)] {
			if uint(v) >= uint(values[column]) {
				return fmt.Errorf("row %d has the value %d in feature column %d, which takes 0 to %d", row, v, column, values[column]-1)
			}
		}
	}
	for i, v := range labels {
		if uint(v) >= uint(task.Output.Classes) {
			return fmt.Errorf("row %d has the label %d, and labels run from 0 to %d", first+int64(i/task.Output.Labels()), v, task.Output.Classes-1)
		}
	}
	return nil
}

// validRows counts leading rows that are surely in range, eight at a time. It treats a word as two
// values: a sign bit shows in one that is negative, or in its distance below the highest.
func validRows(values []int, features []int32) (rows int) {
	const group, signs = 8, 1<<63 | 1<<31
	highest := make([]int32, group*len(values))
	for i := range highest[:len(values)] {
		highest[i] = int32(values[i] - 1)
	}
	for row := 1; row < group; row++ {
		copy(highest[row*len(values):], highest[:len(values)])
	}
	for ; len(features) >= len(highest); rows, features = rows+group, features[len(highest):] {
		var seen uint64
		limits, words := unsafecast.Slice[[4]uint64](highest), unsafecast.Slice[[4]uint64](features)
		for i := range words[:len(limits)] {
			l, w := &limits[i], &words[i]
			seen |= (w[0] | (l[0] - w[0]) | w[1] | (l[1] - w[1])) | (w[2] | (l[2] - w[2]) | w[3] | (l[3] - w[3]))
		}
		if seen&signs != 0 {
			break
		}
	}
	return rows
}

// batch is the examples of one step, each given by its first row in a table.
type batch struct {
	*table
	starts []int
	window int
}

// part is the examples from lo up to hi, or as many of them as there are.
func (b batch) part(lo, hi int) batch {
	b.starts = b.starts[min(lo, len(b.starts)):min(hi, len(b.starts))]
	return b
}

// gatherFeatures writes the examples' features, and zeroes any room that is left.
func (b batch) gatherFeatures(features []int32) {
	columns := b.task.Input.Columns()
	b.features.gather(features, b.starts, b.window, columns)
	clear(features[len(b.starts)*b.window*columns:])
}

// gatherLabels writes the examples' labels, and for sequences the token before each. It marks padding as
// ignored, and returns the number of labels that count.
func (b batch) gatherLabels(labels, previous []int32) (count int) {
	out := b.task.Output
	b.labels.gather(labels, b.starts, b.window, out.Labels())
	count = len(b.starts) * b.window * out.Labels()
	ignore(labels[count:])
	for at, end := 0, count; out.Length > 0 && at < end; at += out.Length {
		sequence := labels[at : at+out.Length]
		shiftRight(previous[at:], sequence, out.End)
		padding := sequence[sequenceLength(sequence, out.End):]
		ignore(padding)
		count -= len(padding)
	}
	return count
}

func ignore(labels []int32) {
	for i := range labels {
		labels[i] = ops.Ignored
	}
}

// shiftRight writes the token before each one of a sequence. The end token stands before the first.
func shiftRight(previous, sequence []int32, end int32) {
	previous[0] = end
	copy(previous[1:len(sequence)], sequence)
}

// sequenceLength counts the tokens up to the first end token, inclusive.
func sequenceLength(sequence []int32, end int32) int {
	if at := slices.Index(sequence, end); at >= 0 {
		return at + 1
	}
	return len(sequence)
}
