package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"golang.org/x/sync/errgroup"
)

const (
	// Reading over a gap this small costs less than another request.
	gapBytes      = 64 << 10
	parallelReads = 8
)

var errStopped = errors.New("the caller ended the scan")

// scanner is the state of one scan.
type scanner struct {
	*reading
	schema  *arrow.Schema
	columns []int // positions in the file, in the order asked for
	spans   []span
	yield   func(arrow.Record, error) bool
}

// span is a stretch of a file, and its bytes once fetched.
type span struct {
	start, end int64
	data       []byte
}

func newScanner(schema *arrow.Schema, names []string, yield func(arrow.Record, error) bool) (*scanner, error) {
	s := &scanner{reading: spareReading.Get().(*reading), yield: yield}
	for _, name := range names {
		found := schema.FieldIndices(name)
		if len(found) == 0 {
			return nil, fmt.Errorf("the table has no column %q", name)
		}
		s.columns = append(s.columns, found[0])
	}
	if len(names) == 0 {
		for c := range schema.NumFields() {
			s.columns = append(s.columns, c)
		}
	}
	fields := make([]arrow.Field, len(s.columns))
	s.pages = resize(s.pages, len(s.columns))
	for i, c := range s.columns {
		l, err := layoutOf(schema.Field(c))
		if err != nil {
			return nil, err
		}
		fields[i], s.pages[i].layout = l.Field, l
	}
	s.schema = arrow.NewSchema(fields, nil)
	return s, nil
}

// scanGroup yields those of the file's rows [lo, hi) that lie in a row group.
func (s *scanner) scanGroup(ctx context.Context, file File, g group, lo, hi int64) error {
	if lo, hi = max(lo, g.starts[0]), min(hi, g.starts[len(g.starts)-1]); lo >= hi {
		return nil
	}
	first, last := containing(g.starts, lo), containing(g.starts, hi-1)
	if err := s.fetch(ctx, file, g, first, last); err != nil {
		return err
	}
	for p := first; p <= last; p++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		record, err := s.decode(g, p)
		if err != nil {
			return file.Damaged(err)
		}
		if start, end := g.starts[p], g.starts[p+1]; start < lo || end > hi {
			record = record.NewSlice(max(lo, start)-start, min(hi, end)-start)
		}
		if !s.yield(record, nil) {
			return errStopped
		}
	}
	return nil
}

// fetch reads pages first to last of the wanted columns, in as few requests as is worthwhile.
func (s *scanner) fetch(ctx context.Context, file File, g group, first, last int) error {
	s.spans = s.spans[:0]
	for _, c := range slices.Sorted(slices.Values(s.columns)) {
		start, end := g.pages[c][first].Offset, g.pages[c][last].Offset+int64(g.pages[c][last].CompressedPageSize)
		if n := len(s.spans); n > 0 && start >= s.spans[n-1].start && start <= s.spans[n-1].end+gapBytes {
			s.spans[n-1].end = max(end, s.spans[n-1].end)
		} else {
			s.spans = append(s.spans, span{start: start, end: end})
		}
	}
	var total int64
	for _, sp := range s.spans {
		total += sp.end - sp.start
	}
	s.buffer = resize(s.buffer[:0], int(total))
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	free := s.buffer
	for i, sp := range s.spans {
		s.spans[i].data, free = free[:sp.end-sp.start], free[sp.end-sp.start:]
		if i > 0 {
			reads.Go(func() error { return file.ReadAt(ctx, s.spans[i].data, sp.start) })
		}
	}
	return cmp.Or(file.ReadAt(ctx, s.spans[0].data, s.spans[0].start), reads.Wait())
}

func (s *scanner) decode(g group, p int) (arrow.Record, error) {
	rows := g.starts[p+1] - g.starts[p]
	arrays := make([]arrow.Array, len(s.columns))
	for i, c := range s.columns {
		start, size := g.pages[c][p].Offset, int64(g.pages[c][p].CompressedPageSize)
		sp := s.spans[slices.IndexFunc(s.spans, func(sp span) bool { return sp.start <= start && start+size <= sp.end })]
		if err := s.decoder.decode(&s.pages[i], sp.data[start-sp.start:][:size], int(rows)); err != nil {
			return nil, fmt.Errorf("column %q: %w", s.pages[i].Name, err)
		}
		arrays[i] = s.pages[i].array()
	}
	return array.NewRecord(s.schema, arrays, rows), nil
}
