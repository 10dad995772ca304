package dataset

import (
	"bytes"
	"fmt"
	"io"
	"slices"
)

// A scanner turns one part of a text file into batches.
type scanner struct {
	*textFile
	*batch
	// offset is where the batch's first row starts in the file.
	offset int64
	// plain says that addPlain suits the columns.
	plain   bool
	cells   [][]byte
	spelled []byte
}

func newScanner(t *textFile, b *batch, offset int64) *scanner {
	plain := t.tokens == nil && !t.wrapped && !slices.ContainsFunc(b.columns, func(c *column) bool {
		return c == nil || c.list || c.scalar == scalarText || c.scalar == scalarFloat
	})
	return &scanner{textFile: t, batch: b, offset: offset, plain: plain}
}

func (s *scanner) scan(r io.Reader) error {
	chunk := int(min(int64(s.file.ReadBytes()), max(s.file.Size(), 64<<10)))
	buffer := bytes.NewBuffer(make([]byte, 0, chunk+2*bytes.MinRead))
	for ended := false; !ended; {
		n, err := buffer.ReadFrom(io.LimitReader(r, int64(chunk)))
		if err != nil {
			return err
		}
		if ended = n < int64(chunk); ended {
			buffer.WriteByte(s.newline)
		}
		rest, err := s.consume(buffer.Bytes())
		switch {
		case err != nil:
			return err
		case len(rest) > maxRecordBytes:
			return &badRow{flaw: longRow}
		case ended && len(rest) > 0:
			return &badRow{flaw: &flaw{"a quote is not closed", "close it, and double any quote within a cell"}}
		}
		buffer.Reset()
		buffer.Write(rest)
	}
	return nil
}

// consume hands on all the whole rows of a text, and returns what follows them.
func (s *scanner) consume(text []byte) (rest []byte, err error) {
	for more := true; more; {
		rows, at := 0, 0
		for more && rows < s.capacity {
			if s.plain {
				added, length := s.addPlain(s.columns, text[at:], s.capacity-rows)
				rows, at = rows+added, at+length
			}
			var length int
			s.cells, length = s.split(s.cells[:0], text[at:])
			if at, more = at+length, length > 0; more && filled(s.cells) > 0 {
				if bad := s.addRow(); bad != nil {
					bad.row = rows
					return nil, bad
				}
				rows++
			}
		}
		if err := s.flush(rows); err != nil {
			return nil, err
		}
		text, s.offset = text[at:], s.offset+int64(at)
	}
	return text, nil
}

func (s *scanner) addRow() *badRow {
	for i, c := range s.columns {
		if c == nil {
			continue
		}
		if i >= len(s.cells) {
			return s.wrongWidth()
		}
		cell, problem := s.cells[i], (*flaw)(nil)
		if s.tokens != nil {
			s.spelled, problem = s.tokens.spell(s.spelled[:0], cell, i)
			cell = s.spelled
		}
		if problem == nil {
			problem = c.addCell(cell)
		}
		if problem != nil {
			return &badRow{column: c.name, value: fmt.Sprintf("%.60q", s.cells[i]), flaw: problem}
		}
	}
	if len(s.cells) > len(s.columns) && filled(s.cells[len(s.columns):]) > 0 {
		return s.wrongWidth()
	}
	return nil
}

func (s *scanner) wrongWidth() *badRow {
	return &badRow{flaw: &flaw{
		fmt.Sprintf("the row has %d cells, not %d", len(s.cells), len(s.columns)),
		fmt.Sprintf("give it one for each column, and quote any that holds %q", s.delimiter),
	}}
}
