package table

import (
	"bytes"
	"errors"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/bitutil"
)

// page is some rows of one column in Parquet's shape, before encoding: the values that are not
// null, and the levels that place them in rows.
type page struct {
	layout
	count       int
	values      []byte   // numbers, a bitmap of booleans, or the text of strings
	offsets     []uint32 // where each string starts, then where the last ends
	definitions []byte   // only for nullable columns and lists
	repetitions []byte   // only for lists: 0 starts a row
}

func (p *page) reset() {
	p.count, p.values, p.offsets = 0, p.values[:0], append(p.offsets[:0], 0)
	p.definitions, p.repetitions = p.definitions[:0], p.repetitions[:0]
}

// entries is what Parquet calls the number of values: nulls and empty lists count too.
func (p *page) entries() int { return max(p.count, len(p.definitions)) }

// add copies rows [lo, hi) of a column into the page.
func (p *page) add(column arrow.Array, lo, hi int) error {
	if !p.Nullable && column.NullN() > 0 {
		return errors.New("it holds a null and is not nullable")
	}
	if p.list {
		return p.addLists(column.(*array.List), lo, hi)
	}
	for lo < hi {
		end := hi
		if column.NullN() > 0 {
			for end = lo; end < hi && column.IsValid(end); {
				end++
			}
		}
		p.addValues(column, lo, end)
		if p.Nullable {
			p.definitions = appendRun(p.definitions, 1, end-lo)
		}
		if lo = end; lo < hi {
			p.definitions = append(p.definitions, 0)
			lo++
		}
	}
	return nil
}

func (p *page) addLists(column *array.List, lo, hi int) error {
	if column.ListValues().NullN() > 0 {
		return errors.New("a list holds a null")
	}
	for i := lo; i < hi; i++ {
		start, end := column.ValueOffsets(i)
		p.repetitions = append(p.repetitions, 0)
		switch n := int(end - start); {
		case column.IsNull(i):
			p.definitions = append(p.definitions, 0)
		case n == 0:
			p.definitions = append(p.definitions, p.present()-1)
		default:
			p.repetitions = appendRun(p.repetitions, 1, n-1)
			p.definitions = appendRun(p.definitions, p.present(), n)
			p.addValues(column.ListValues(), int(start), int(end))
		}
	}
	return nil
}

func (p *page) addValues(column arrow.Array, lo, hi int) {
	data := column.Data()
	switch column := column.(type) {
	case *array.String:
		for i := lo; i < hi; i++ {
			p.values = append(p.values, column.Value(i)...)
			p.offsets = append(p.offsets, uint32(len(p.values)))
		}
	case *array.Boolean:
		used := len(p.values)
		p.values = resize(p.values, (p.count+hi-lo+7)/8)
		clear(p.values[used:])
		bitutil.CopyBitmap(data.Buffers()[1].Bytes(), data.Offset()+lo, hi-lo, p.values, p.count)
	default:
		p.values = append(p.values, data.Buffers()[1].Bytes()[(data.Offset()+lo)*p.width:(data.Offset()+hi)*p.width]...)
	}
	p.count += hi - lo
}

func appendRun(levels []byte, level byte, n int) []byte {
	if n > 16 {
		return append(levels, bytes.Repeat([]byte{level}, n)...)
	}
	for range n {
		levels = append(levels, level)
	}
	return levels
}

// variableBytes estimates the memory that the strings and lists in rows [lo, hi) take.
func variableBytes(column arrow.Array, lo, hi int) int {
	switch column := column.(type) {
	case *array.String:
		if lo < hi {
			return column.ValueOffset(hi) - column.ValueOffset(lo)
		}
	case *array.List:
		start, _ := column.ValueOffsets(lo)
		_, end := column.ValueOffsets(hi - 1)
		return 8*int(end-start) + variableBytes(column.ListValues(), int(start), int(end))
	}
	return 0
}
