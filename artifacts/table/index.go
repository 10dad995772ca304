package table

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// tailBytes is how much of a file's end is fetched in the hope that it holds all the metadata.
const tailBytes = 32 << 10

// group locates the pages of a row group.
type group struct {
	starts []int64                 // the file's row at which each page starts, then the group's end
	pages  [][]format.PageLocation // by column, then page
}

// tail is the end of a file, fetched as far back as has been needed.
type tail struct {
	file File
	data []byte
}

// from returns the file's bytes from an offset on.
func (t *tail) from(ctx context.Context, offset int64) ([]byte, error) {
	size := t.file.Size()
	if offset < 0 || offset > size {
		return nil, t.file.Damaged(errors.New("its footer points outside it"))
	}
	if missing := size - int64(len(t.data)) - offset; missing > 0 {
		start := max(0, min(offset, size-tailBytes))
		more := make([]byte, size-int64(len(t.data))-start, size-start)
		if err := t.file.ReadAt(ctx, more, start); err != nil {
			return nil, err
		}
		t.data = append(more, t.data...)
	}
	return t.data[int64(len(t.data))-(size-offset):], nil
}

func (t *tail) unmarshal(ctx context.Context, offset, length int64, v any) error {
	data, err := t.from(ctx, offset)
	if err != nil {
		return err
	}
	if length < 0 || length > int64(len(data)) {
		return t.file.Damaged(errors.New("its footer points outside it"))
	}
	if err := thrift.Unmarshal(protocol, data[:length], v); err != nil {
		return t.file.Damaged(fmt.Errorf("its footer is unreadable: %w", err))
	}
	return nil
}

// readIndex finds the pages of a file that should have so many columns.
func readIndex(ctx context.Context, file File, columns int) ([]group, error) {
	end := &tail{file: file}
	trailer, err := end.from(ctx, file.Size()-8)
	if err != nil {
		return nil, err
	}
	if string(trailer[4:]) != magic {
		return nil, file.Damaged(errors.New("it does not end as a Parquet file does"))
	}
	var footer format.FileMetaData
	length := int64(binary.LittleEndian.Uint32(trailer))
	if err := end.unmarshal(ctx, file.Size()-8-length, length, &footer); err != nil {
		return nil, err
	}
	groups, row := make([]group, len(footer.RowGroups)), int64(0)
	for g, rowGroup := range footer.RowGroups {
		for _, column := range rowGroup.Columns {
			var index format.OffsetIndex
			if err := end.unmarshal(ctx, column.OffsetIndexOffset, int64(column.OffsetIndexLength), &index); err != nil {
				return nil, err
			}
			groups[g].pages = append(groups[g].pages, index.PageLocations)
		}
		if len(rowGroup.Columns) != columns || !groups[g].place(rowGroup, row, file.Size()) {
			return nil, file.Damaged(errors.New("its page index contradicts its footer"))
		}
		row += rowGroup.NumRows
	}
	if row != file.Rows() {
		return nil, file.Damaged(fmt.Errorf("it has %d rows, not %d", row, file.Rows()))
	}
	return groups, nil
}

// place sets the pages' rows. No checksum covers the index, so place also reports whether the
// pages of every column lie end to end where the footer says, and break at the same rows.
func (g *group) place(rowGroup format.RowGroup, firstRow, fileSize int64) bool {
	for _, location := range g.pages[0] {
		g.starts = append(g.starts, firstRow+location.FirstRowIndex)
	}
	g.starts = append(g.starts, firstRow+rowGroup.NumRows)
	for c, locations := range g.pages {
		offset := rowGroup.Columns[c].MetaData.DataPageOffset
		if len(locations) != len(g.starts)-1 || offset < 0 {
			return false
		}
		for i, location := range locations {
			if location.Offset != offset || location.CompressedPageSize <= 0 || firstRow+location.FirstRowIndex != g.starts[i] || g.starts[i] >= g.starts[i+1] {
				return false
			}
			offset += int64(location.CompressedPageSize)
		}
		if offset > fileSize {
			return false
		}
	}
	return g.starts[0] == firstRow
}
