package table

import (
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

	// While a page being written holds only first, first+1, …, its values are left out.
	counting bool
	first    uint64
}

func (p *page) reset() {
	p.count, p.values, p.offsets = 0, p.values[:0], append(p.offsets[:0], 0)
	p.definitions, p.repetitions = p.definitions[:0], p.repetitions[:0]
	p.counting = p.leaf.ID() == arrow.UINT64
}

// entries is what Parquet calls the number of values: nulls and empty lists count too.
func (p *page) entries() int { return max(p.count, len(p.definitions)) }

// expect makes room for so many times what the page holds.
func (p *page) expect(times float64) {
	for _, buffer := range []*[]byte{&p.values, &p.definitions, &p.repetitions} {
		if size := min(pageBytes, int(times*float64(len(*buffer)))); size > cap(*buffer) {
			*buffer = append(make([]byte, 0, size+size/4), *buffer...)
		}
	}
}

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
	offsets, nulls := column.Offsets()[column.Data().Offset():], column.NullN() > 0
	for lo < hi {
		end := lo
		for end < hi && offsets[end] < offsets[end+1] && (!nulls || column.IsValid(end)) {
			end++
		}
		start, stop, entries := int(offsets[lo]), int(offsets[end]), len(p.repetitions)
		p.addValues(column.ListValues(), start, stop)
		p.definitions, p.repetitions = appendRun(p.definitions, p.present(), stop-start), appendRun(p.repetitions, 1, stop-start)
		for _, offset := range offsets[lo:end] {
			p.repetitions[entries+int(offset)-start] = 0
		}
		if lo = end; lo < hi {
			level := p.present() - 1
			if column.IsNull(lo) {
				level = 0
			}
			p.definitions, p.repetitions = append(p.definitions, level), append(p.repetitions, 0)
			lo++
		}
	}
	return nil
}

func (p *page) addValues(column arrow.Array, lo, hi int) {
	if lo == hi || p.counting && p.countOn(Values[uint64](column)[lo:hi]) {
		return
	}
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
		p.values = extend(p.values, data.Buffers()[1].Bytes()[(data.Offset()+lo)*p.width:(data.Offset()+hi)*p.width])
	}
	p.count += hi - lo
}

func appendRun(levels []byte, level byte, n int) []byte {
	if n == 0 {
		return levels
	}
	levels = resize(levels, len(levels)+n)
	run := levels[len(levels)-n:]
	run[0] = level
	repeat(run, 1)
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
