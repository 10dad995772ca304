// Package dataset reads the tables that other programs write: Parquet, CSV and its relatives, and
// Int2Int's tokens. It tells them apart by content, and gives them as Arrow batches.
package dataset

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/sieveline/sieveline/stages/outside"
)

// Options say what a file's columns mean. They follow the settings of the import stage.
type Options struct {
	N                      string
	Inputs, Columns, Names []string
	Types                  map[string]string
	Lengths                map[string]int
	Base                   int
	// AsWritten keeps the names and the stored types, and lets the table do without n.
	AsWritten bool
}

// An Error is a fault in the file or in the options.
type Error struct {
	Setting, Cause, Hint string
	// Given is a name that is not among the Valid ones.
	Given string
	Valid []string
}

func (e *Error) Error() string { return e.Cause }

// A badRow is a flaw in a row of a batch. The source that made the batch knows where that is.
type badRow struct {
	*flaw
	row           int
	column, value string
}

func (b *badRow) at(place string) *Error {
	if b.column == "" {
		return &Error{Cause: place + ": " + b.cause, Hint: b.hint}
	}
	return &Error{Cause: fmt.Sprintf("%s, column %s: %s %s", place, b.column, b.value, b.cause), Hint: b.hint}
}

// A source is a file in one format.
type source interface {
	notation() notation
	parts() int
	// sample shows some cells as text: all of them, if the file is small.
	sample(ctx context.Context, see func(column int, cell []byte)) error
	read(ctx context.Context, part int, b *batch) error
}

// A batch is where a source puts rows.
type batch struct {
	// columns follows the file, with nil for a column that is not wanted.
	columns []*column
	// capacity is about the most rows to add before a flush.
	capacity int
	flush    func(rows int) error
}

// A Dataset is a file whose columns have been named and typed. It is safe for concurrent use.
type Dataset struct {
	// Schema has the inputs first, then the file's other columns.
	Schema *arrow.Schema
	// Inputs names the uint64 columns that a model is shown, n first.
	Inputs []string

	source source
	// columns holds an empty model of each column that is read.
	columns []*column
	inputs  []input
	// labels holds the positions of the columns that are kept as they are.
	labels []int
}

// Open reads enough of a file to tell its format, its columns and their types.
func Open(ctx context.Context, file *outside.File, o Options) (*Dataset, error) {
	magic, err := io.ReadAll(file.Section(ctx, 0, min(4, file.Size())))
	if err != nil {
		return nil, err
	}
	d := &Dataset{}
	var fields []field
	switch {
	case file.Size() == 0:
		err = &Error{Cause: "it is empty"}
	case bytes.Equal(magic, []byte("PAR1")):
		d.source, fields, err = openParquet(ctx, file)
	default:
		d.source, fields, err = openText(ctx, file, magic, o)
	}
	if err != nil {
		return nil, err
	}
	if len(fields) > mostColumns {
		return nil, &Error{Cause: fmt.Sprintf("it has %d columns, and the most is %d", len(fields), mostColumns), Hint: "write one example a row"}
	}
	text, isText := d.source.(*textFile)
	if isText && text.tokens != nil {
		o.N = cmp.Or(o.N, append(o.Names, "input")[0])
	} else if o.Base != 0 {
		return nil, &Error{Setting: "base", Cause: "it is not in Int2Int's format", Hint: "remove base"}
	}
	notation := d.source.notation()
	err = d.source.sample(ctx, func(i int, cell []byte) {
		if i < len(fields) {
			fields[i].see(notation, cell)
		}
	})
	if err != nil {
		return nil, err
	}
	return d, d.arrange(fields, o)
}

// Parts returns how many parts the file is read in. It follows from the file alone.
func (d *Dataset) Parts() int { return d.source.parts() }

// Read gives the rows of one part to write, as arrays that are valid until it returns.
func (d *Dataset) Read(ctx context.Context, part int, write func(columns ...arrow.Array) error) (Extent, error) {
	var extent Extent
	b := &batch{columns: make([]*column, len(d.columns)), capacity: max(64, (1<<16)/d.Schema.NumFields())}
	for i, model := range d.columns {
		if model != nil {
			b.columns[i] = new(*model)
		}
	}
	b.flush = func(rows int) error {
		if rows == 0 {
			return nil
		}
		arrays, err := d.arrays(b.columns, &extent)
		if err == nil {
			err = cmp.Or(ctx.Err(), write(arrays...))
		}
		for _, c := range b.columns {
			if c != nil {
				c.reset()
			}
		}
		return err
	}
	err := d.source.read(ctx, part, b)
	return extent, err
}
