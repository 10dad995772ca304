package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sort"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// A page and a row group each end at a number of rows or of bytes, whichever comes first. The
// byte limits count all columns together, and bound the memory of a writer and of a scan.
const (
	// BatchRows is the most rows in a page, and so in a record that Scan yields.
	BatchRows  = 1 << 16
	pageBytes  = 8 << 20
	groupRows  = 1 << 20
	groupBytes = 8 << 20
	// Parquet stores a page's size in 31 bits, and a row cannot span pages here.
	rowBytes = 1 << 30
)

// Writer writes one Parquet file. Its bytes depend on the rows alone, not on how they were batched.
type Writer struct {
	*writing
	out     output
	footer  format.FileMetaData
	indexes []format.OffsetIndex // of each column of each row group

	pageLimit int // in rows
	pageRows  int
	pageSize  int // the variableBytes of the open pages
	groupRows int64
}

// NewWriter starts a file whose footer will hold the given key-value pairs.
func NewWriter(w io.Writer, schema *arrow.Schema, footer map[string]string) (*Writer, error) {
	if schema.NumFields() == 0 {
		return nil, errors.New("a table needs at least one column")
	}
	writer := &Writer{out: output{w: w}, writing: spareWriting.Get().(*writing), pageLimit: pageRows(schema)}
	writer.chunks = resize(writer.chunks, schema.NumFields())
	layouts := make([]layout, schema.NumFields())
	for i, field := range schema.Fields() {
		var err error
		if layouts[i], err = layoutOf(field); err != nil {
			return nil, err
		}
		if len(schema.FieldIndices(field.Name)) > 1 {
			return nil, fmt.Errorf("two columns are named %q", field.Name)
		}
		writer.chunks[i].page.layout = layouts[i]
		writer.chunks[i].reset()
	}
	writer.footer = newFooter(layouts, footer)
	writer.out.write([]byte(magic))
	return writer, writer.out.err
}

// pageRows returns the most rows in a page of a table.
func pageRows(schema *arrow.Schema) int {
	rows, rowWidth := BatchRows, 0
	for i := range schema.NumFields() {
		l, _ := layoutOf(schema.Field(i))
		rowWidth += l.width
	}
	for rows > 1024 && rows*rowWidth > pageBytes {
		rows /= 2
	}
	return rows
}

// Write appends a record's rows. It keeps no reference to the record.
func (w *Writer) Write(record arrow.Record) error {
	if err := w.check(record); err != nil {
		return err
	}
	for lo, rows := 0, int(record.NumRows()); lo < rows; {
		hi, size := w.fit(record, lo)
		if size > rowBytes {
			return fmt.Errorf("a row takes over %d MiB", rowBytes>>20)
		}
		for i := range w.chunks {
			if err := w.chunks[i].page.add(record.Column(i), lo, hi); err != nil {
				return fmt.Errorf("column %q: %w", record.ColumnName(i), err)
			}
			// A long first batch foretells a full page, which is cheaper to allocate once than to grow into.
			if w.pageRows == 0 && w.pageLimit/16 <= hi-lo && hi-lo < w.pageLimit {
				w.chunks[i].page.expect(float64(w.pageLimit) / float64(hi-lo))
			}
		}
		w.pageRows, w.pageSize, lo = w.pageRows+hi-lo, w.pageSize+size, hi
		if w.pageRows == w.pageLimit || w.pageSize >= pageBytes {
			if err := w.finishPages(false); err != nil {
				return err
			}
		}
	}
	return nil
}

// Close writes the remaining rows and the footer, and must be the last call. It does not close
// the underlying writer.
func (w *Writer) Close() error {
	if err := w.finishPages(true); err != nil {
		return err
	}
	for i := range w.indexes {
		column := &w.footer.RowGroups[i/len(w.chunks)].Columns[i%len(w.chunks)]
		column.OffsetIndexOffset = w.out.offset
		column.OffsetIndexLength = int32(w.out.marshal(&w.indexes[i]))
	}
	w.out.write(append(binary.LittleEndian.AppendUint32(nil, uint32(w.out.marshal(&w.footer))), magic...))
	spareWriting.Put(w.writing)
	w.writing = nil
	return w.out.err
}

func (w *Writer) check(record arrow.Record) error {
	if int(record.NumCols()) != len(w.chunks) {
		return fmt.Errorf("a record has %d columns, and its table %d", record.NumCols(), len(w.chunks))
	}
	for i, column := range record.Columns() {
		if want := w.chunks[i].page.Field; typeName(column.DataType()) != typeName(want.Type) {
			return fmt.Errorf("column %q is %s, and was given %s", want.Name, typeName(want.Type), typeName(column.DataType()))
		}
	}
	return nil
}

// fit returns the end of the rows from lo that belong in the open pages, and their variableBytes.
func (w *Writer) fit(record arrow.Record, lo int) (hi, size int) {
	sizeTo := func(hi int) (size int) {
		for _, column := range record.Columns() {
			size += variableBytes(column, lo, hi)
		}
		return size
	}
	hi = min(int(record.NumRows()), lo+w.pageLimit-w.pageRows)
	if size = sizeTo(hi); w.pageSize+size < pageBytes {
		return hi, size
	}
	hi = lo + 1 + sort.Search(hi-lo, func(i int) bool { return w.pageSize+sizeTo(lo+1+i) >= pageBytes })
	return hi, sizeTo(hi)
}

func (w *Writer) finishPages(last bool) error {
	stored := 0
	for i := range w.chunks {
		if w.pageRows > 0 {
			if err := w.chunks[i].finishPage(&w.encoder, w.groupRows); err != nil {
				return err
			}
		}
		stored += len(w.chunks[i].stored)
	}
	w.groupRows += int64(w.pageRows)
	w.pageRows, w.pageSize = 0, 0
	if w.groupRows > 0 && (last || w.groupRows >= groupRows || stored >= groupBytes) {
		return w.finishGroup()
	}
	return nil
}

func (w *Writer) finishGroup() error {
	group := format.RowGroup{NumRows: w.groupRows, FileOffset: w.out.offset, Ordinal: int16(len(w.footer.RowGroups))}
	for i := range w.chunks {
		meta, index, err := w.chunks[i].writeTo(&w.out, &w.encoder)
		if err != nil {
			return err
		}
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: meta})
		group.TotalByteSize += meta.TotalUncompressedSize
		group.TotalCompressedSize += meta.TotalCompressedSize
		w.indexes = append(w.indexes, index)
	}
	w.footer.RowGroups = append(w.footer.RowGroups, group)
	w.footer.NumRows += w.groupRows
	w.groupRows = 0
	return nil
}

// output counts the bytes written and keeps the first error.
type output struct {
	w      io.Writer
	offset int64
	err    error
}

func (o *output) write(p []byte) {
	if o.err == nil {
		_, o.err = o.w.Write(p)
		o.offset += int64(len(p))
	}
}

func (o *output) marshal(v any) (size int) {
	encoded, err := thrift.Marshal(protocol, v)
	if err != nil {
		o.err = err
	}
	o.write(encoded)
	return len(encoded)
}
