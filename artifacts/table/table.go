package table

import (
	"context"
	"fmt"
	"iter"
	"sort"
	"sync/atomic"

	"github.com/apache/arrow/go/v17/arrow"
)

// File is one stored Parquet file of a table.
type File interface {
	Rows() int64
	Size() int64
	// ReadAt fills p from the given offset. It is called from several goroutines at once.
	ReadAt(ctx context.Context, p []byte, offset int64) error
	// Damaged is told that the file's bytes are wrong, and returns the error to report.
	Damaged(cause error) error
}

// Table is the rows of some files, in order. It is safe for concurrent scans.
type Table struct {
	schema  *arrow.Schema
	files   []File
	starts  []int64 // the row at which each file starts, then the number of rows
	indexes []atomic.Pointer[[]group]
	indexed atomic.Int64 // about how many pages the indexes locate
}

// mostIndexed keeps the indexes of a long, wide table to some 50 MiB. Past it, they are forgotten and read again.
const mostIndexed = 1 << 21

// New returns the table of files that a Writer wrote with the given schema. It reads nothing.
func New(schema *arrow.Schema, files []File) *Table {
	t := &Table{schema: schema, files: files, starts: make([]int64, len(files)+1), indexes: make([]atomic.Pointer[[]group], len(files))}
	for i, file := range files {
		t.starts[i+1] = t.starts[i] + file.Rows()
	}
	return t
}

// Rows returns the number of rows.
func (t *Table) Rows() int64 { return t.starts[len(t.files)] }

// Schema returns the table's columns.
func (t *Table) Schema() *arrow.Schema { return t.schema }

// Scan yields rows [lo, hi) of the named columns, or of all if none is named, and reads only the
// pages that hold them. A record is valid only in its own turn of the loop. Records have at most
// BatchRows rows, and their boundaries depend only on the files, lo and hi.
func (t *Table) Scan(ctx context.Context, lo, hi int64, columns ...string) iter.Seq2[arrow.Record, error] {
	return func(yield func(arrow.Record, error) bool) {
		if err := t.scan(ctx, lo, hi, columns, yield); err != nil && err != errStopped {
			yield(nil, err)
		}
	}
}

func (t *Table) scan(ctx context.Context, lo, hi int64, columns []string, yield func(arrow.Record, error) bool) error {
	if lo < 0 || lo > hi || hi > t.Rows() {
		return fmt.Errorf("rows %d..%d lie outside a table of %d rows", lo, hi, t.Rows())
	}
	s, err := newScanner(t.schema, columns, yield)
	if err != nil {
		return err
	}
	for f := containing(t.starts, lo); lo < hi && t.starts[f] < hi; f++ {
		groups, err := t.index(ctx, f)
		if err != nil {
			return err
		}
		for _, g := range groups {
			if err := s.scanGroup(ctx, t.files[f], g, lo-t.starts[f], hi-t.starts[f]); err != nil {
				return err
			}
		}
	}
	spareReading.Put(s.reading)
	return nil
}

func (t *Table) index(ctx context.Context, f int) ([]group, error) {
	if groups := t.indexes[f].Load(); groups != nil {
		return *groups, nil
	}
	groups, err := readIndex(ctx, t.files[f], t.schema.NumFields())
	if err != nil {
		return nil, err
	}
	pages := 0
	for _, g := range groups {
		pages += len(g.pages) * len(g.starts)
	}
	if t.indexed.Add(int64(pages)) > mostIndexed {
		t.indexed.Store(int64(pages))
		for i := range t.indexes {
			t.indexes[i].Store(nil)
		}
	}
	t.indexes[f].Store(&groups)
	return groups, nil
}

// containing returns the last i with starts[i] <= row.
func containing(starts []int64, row int64) int {
	return sort.Search(len(starts), func(i int) bool { return starts[i] > row }) - 1
}
