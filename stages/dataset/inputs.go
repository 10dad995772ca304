package dataset

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/sieveline/sieveline/artifacts/table"
)

// An input is a column that a model is shown. Encodings take unsigned integers, so a list is spread
// over columns and padded with zeros, and a signed integer gives its magnitude and its sign.
type input struct {
	position int
	// width is the number of integers in a row.
	width int
	// ragged adds a column with the list's length.
	ragged bool
}

func (d *Dataset) addInput(position int, f field, chosenType string, length int) error {
	c, isN := d.columns[position], len(d.inputs) == 0
	c.list = f.holdsLists()
	switch {
	case chosenType != "" && c.scalar > scalarUnsigned:
		return &Error{Setting: "types." + f.name, Cause: fmt.Sprintf("column %s is an input, so it cannot be %s", f.name, chosenType), Hint: "write unsigned or integer"}
	case chosenType != "":
	case f.negative && (c.list || !isN):
		c.scalar = scalarInteger
	default:
		c.scalar = scalarUnsigned
	}
	in := input{position: position, width: 1}
	if c.list {
		in.width, in.ragged = min(max(1, cmp.Or(length, f.longest)), mostColumns+1), length > 0 || f.shortest != f.longest
	}
	for i := range in.width {
		name := f.name
		if c.list {
			name = fmt.Sprintf("%s_%d", f.name, i)
		}
		switch {
		case isN && i == 0:
			d.Inputs = append(d.Inputs, "n")
		case c.scalar == scalarInteger:
			d.Inputs = append(d.Inputs, name+"_abs")
		default:
			d.Inputs = append(d.Inputs, name)
		}
		if c.scalar == scalarInteger {
			d.Inputs = append(d.Inputs, name+"_negative")
		}
	}
	if d.inputs = append(d.inputs, in); in.ragged {
		d.Inputs = append(d.Inputs, f.name+"_length")
	}
	return nil
}

// arrays lays a batch out as the schema says, and adds it to the extent.
func (d *Dataset) arrays(columns []*column, extent *Extent) ([]arrow.Array, error) {
	var integers [][]uint64
	for _, in := range d.inputs {
		made, err := in.columns(columns[in.position])
		if err != nil {
			return nil, err
		}
		integers = append(integers, made...)
	}
	var arrays []arrow.Array
	for _, values := range integers {
		arrays = append(arrays, table.Array(values))
	}
	for _, i := range d.labels {
		arrays = append(arrays, columns[i].array())
	}
	*extent = extent.Then(extentOf(int64(arrays[0].Len()), integers))
	return arrays, nil
}

func (in input) columns(c *column) (made [][]uint64, err error) {
	if len(c.nulls) > 0 {
		return nil, &badRow{row: c.nulls[0], column: c.name, value: "the value", flaw: &flaw{"is missing", "an input needs one in every row"}}
	}
	spread, lengths := [][]uint64{c.words}, []uint64(nil)
	if c.list {
		if spread, lengths, err = in.spread(c); err != nil {
			return nil, err
		}
	}
	for _, values := range spread {
		if c.scalar == scalarUnsigned {
			made = append(made, values)
			continue
		}
		magnitudes, signs := make([]uint64, len(values)), make([]uint64, len(values))
		for i, word := range values {
			signs[i] = word >> 63
			magnitudes[i] = (word ^ -signs[i]) + signs[i]
		}
		made = append(made, magnitudes, signs)
	}
	if in.ragged {
		made = append(made, lengths)
	}
	return made, nil
}

func (in input) spread(c *column) (spread [][]uint64, lengths []uint64, err error) {
	spread = slices.Collect(slices.Chunk(make([]uint64, in.width*c.rows()), c.rows()))
	start := uint64(0)
	for row, end := range c.ends {
		list := c.words[start:end]
		if len(list) > in.width || len(list) < in.width && !in.ragged {
			return nil, nil, &badRow{row: row, column: c.name, value: "the list", flaw: &flaw{
				fmt.Sprintf("has %d integers, where %d were expected", len(list), in.width),
				fmt.Sprintf("to pad the lists, give the greatest length as lengths: {%s: %d}", c.name, max(len(list), in.width)),
			}}
		}
		for i, word := range list {
			spread[i][row] = word
		}
		lengths, start = append(lengths, end-start), end
	}
	return spread, lengths, nil
}
