package judge

import (
	"context"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"golang.org/x/sync/errgroup"

	"github.com/sieveline/sieveline/artifacts/table"
	"github.com/sieveline/sieveline/report/stats"
)

// An exact AUC needs every score in order, so it is an external sort. Each part stores its
// scores as one sorted run and keeps the key of every markEvery-th entry. The marks then cut the
// keys into windows of a bounded size, and say which rows of each run a window needs.
const markEvery = 1 << 12

// RunSchema is the layout of a stored run.
var RunSchema = arrow.NewSchema([]arrow.Field{
	{Name: "key", Type: arrow.PrimitiveTypes.Uint64},
	{Name: "positives", Type: arrow.PrimitiveTypes.Uint32},
	{Name: "negatives", Type: arrow.PrimitiveTypes.Uint32},
}, nil)

// SortRun turns the examples of each scored class into the columns of a run and its marks.
func SortRun(examples [][]uint64) (columns []arrow.Array, marks []uint64) {
	ties := stats.Tally(0, examples[0])
	for curve := 1; curve < len(examples); curve++ {
		ties.Append(stats.Tally(curve, examples[curve]))
	}
	for at := 0; at < len(ties.Keys); at += markEvery {
		marks = append(marks, ties.Keys[at])
	}
	return []arrow.Array{table.Array(ties.Keys), table.Array(ties.Positives), table.Array(ties.Negatives)}, marks
}

// A Run is what SortRun made of one part.
type Run struct {
	Table *table.Table
	Marks []uint64
}

// window reads the entries whose keys lie from low up to high.
func (r Run) window(ctx context.Context, low, high uint64) (stats.Ties, error) {
	from, _ := slices.BinarySearch(r.Marks, low)
	to, _ := slices.BinarySearch(r.Marks, high)
	lo, hi := int64(max(from-1, 0))*markEvery, min(int64(to)*markEvery, r.Table.Rows())
	ties := stats.MakeTies(int(hi-lo)).Slice(0, 0)
	for batch, err := range r.Table.Scan(ctx, lo, hi) {
		if err != nil {
			return ties, err
		}
		ties.Append(stats.Ties{
			Keys:      table.Values[uint64](batch.Column(0)),
			Positives: table.Values[uint32](batch.Column(1)),
			Negatives: table.Values[uint32](batch.Column(2)),
		})
	}
	from, _ = slices.BinarySearch(ties.Keys, low)
	to, _ = slices.BinarySearch(ties.Keys, high)
	return ties.Slice(from, to), nil
}

func mergeWindow(ctx context.Context, runs []Run, low, high uint64) (stats.Ties, error) {
	pieces := make([]stats.Ties, len(runs))
	for i, run := range runs {
		var err error
		if pieces[i], err = run.window(ctx, low, high); err != nil {
			return stats.Ties{}, err
		}
	}
	return stats.Merge(pieces), nil
}

// windowBounds aims at a page of each run in a window, since a page is read whole, and at no more
// than some four million entries.
func windowBounds(runs []Run) []uint64 {
	var marks []uint64
	for _, run := range runs {
		marks = append(marks, run.Marks...)
	}
	slices.Sort(marks)
	bounds, step := []uint64{0}, min(len(runs)*table.BatchRows, 1<<22)/markEvery
	for at := step; at < len(marks); at += step {
		bounds = append(bounds, marks[at])
	}
	return append(bounds, math.MaxUint64)
}

// A Point is a row of the roc table.
type Point struct {
	Class             string   `parquet:"class"`
	Threshold         *float64 `parquet:"threshold"`
	FalsePositiveRate float64  `parquet:"false_positive_rate"`
	TruePositiveRate  float64  `parquet:"true_positive_rate"`
}

// Curves merges the runs, and returns each scored class's AUC and points against the rest.
func (t *Tally) Curves(ctx context.Context, classes *Classes, runs []Run, threads int) (areas []stats.Estimate, points []Point, err error) {
	var curves []*stats.Curve
	for _, class := range classes.Scored() {
		curves = append(curves, stats.NewCurve(t.Support(class), t.Rows()-t.Support(class)))
	}
	const maxWindowsInMemory = 4
	for bounds := windowBounds(runs); len(bounds) > 1; {
		windows := make([]stats.Ties, min(threads, maxWindowsInMemory, len(bounds)-1))
		var group errgroup.Group
		for i := range windows {
			group.Go(func() (err error) {
				windows[i], err = mergeWindow(ctx, runs, bounds[i], bounds[i+1])
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return nil, nil, err
		}
		for _, ties := range windows {
			for i, key := range ties.Keys {
				curves[key>>32].Add(uint32(key), ties.Positives[i], ties.Negatives[i])
			}
		}
		bounds = bounds[len(windows):]
	}
	for i, class := range classes.Scored() {
		area, kept := curves[i].Finish()
		areas = append(areas, area)
		for _, p := range kept {
			points = append(points, Point{classes.Names[class], stats.OrNull(p.Threshold), p.FalsePositiveRate, p.TruePositiveRate})
		}
	}
	return areas, points, nil
}
