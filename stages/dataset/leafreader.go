package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/parquet-go/parquet-go"
)

// A leafReader gives the values of one column of a row group, row by row.
type leafReader struct {
	leaf
	values       parquet.ColumnChunkValueReader
	buffer, rest []parquet.Value
	row          []parquet.Value
	cell         []byte
}

func (l leaf) open(group parquet.RowGroup) *leafReader {
	return &leafReader{leaf: l, values: parquet.NewColumnChunkValueReader(group.ColumnChunks()[l.Index()]), buffer: make([]parquet.Value, 1024)}
}

func (r *leafReader) close() { r.values.Close() }

// next returns a row's values, which are valid until the next call.
func (r *leafReader) next() ([]parquet.Value, error) {
	for r.row = r.row[:0]; ; r.rest = r.rest[1:] {
		for len(r.rest) == 0 {
			n, err := r.values.ReadValues(r.buffer)
			switch r.rest = r.buffer[:n]; {
			case errors.Is(err, context.Canceled):
				return nil, err
			case err == io.EOF && n == 0 && len(r.row) > 0:
				return r.row, nil
			case err != nil && (err != io.EOF || n == 0):
				return nil, damaged(err)
			}
		}
		if row := r.rest[:1]; !r.list {
			r.rest = r.rest[1:]
			return row, nil
		}
		if len(r.row) > 0 && r.rest[0].RepetitionLevel() == 0 {
			return r.row, nil
		}
		r.row = append(r.row, r.rest[0].Clone())
	}
}

// elements returns the values in a row, or false if the row is null.
func (r *leafReader) elements(row []parquet.Value) ([]parquet.Value, bool) {
	if r.list && row[0].DefinitionLevel() < r.element {
		return nil, row[0].DefinitionLevel() == r.element-1
	}
	return row, r.list || !row[0].IsNull()
}

func (r *leafReader) spellRow(row []parquet.Value) []byte {
	values, present := r.elements(row)
	r.cell = r.cell[:0]
	switch {
	case present && r.list:
		r.cell = append(r.cell, '[')
		for _, v := range values {
			if !v.IsNull() {
				r.cell = append(r.spell(r.cell, v), ' ')
			}
		}
		r.cell = append(r.cell, ']')
	case present:
		r.cell = r.spell(r.cell, values[0])
	}
	return r.cell
}

func (r *leafReader) fill(c *column, rows int) error {
	for i := range rows {
		row, err := r.next()
		if err != nil {
			return err
		}
		if problem := r.add(c, row); problem != nil {
			return &badRow{row: i, column: c.name, value: fmt.Sprintf("%.60q", r.spellRow(row)), flaw: problem}
		}
	}
	return nil
}

func (r *leafReader) add(c *column, row []parquet.Value) (problem *flaw) {
	values, present := r.elements(row)
	if !present || c.list != r.list || !r.list && c.scalar != r.scalar && max(c.scalar, r.scalar) > scalarUnsigned {
		return c.addCell(r.spellRow(row))
	}
	for _, v := range values {
		problem = cmp.Or(problem, r.addValue(c, v))
	}
	if c.list {
		c.endList()
	}
	return problem
}

func (r *leafReader) addValue(c *column, v parquet.Value) *flaw {
	switch {
	case v.IsNull():
		return &flaw{"is a list with a null in it", "fill it in or leave it out"}
	case max(c.scalar, r.scalar) <= scalarUnsigned:
		if word := r.word(v); r.scalar == scalarInteger && int64(word) < 0 {
			return c.addInteger(integer{-word, true})
		}
		return c.addInteger(integer{magnitude: r.word(v)})
	case c.scalar == scalarFloat && r.scalar == scalarFloat && r.decimal == nil:
		c.words = append(c.words, math.Float64bits(float(v)))
		return nil
	}
	r.cell = r.spell(r.cell[:0], v)
	return c.addValue(r.cell)
}
