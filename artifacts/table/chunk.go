package table

import (
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// chunk gathers one column's finished pages until their row group is written.
type chunk struct {
	page page

	stored       []byte
	locations    []format.PageLocation // with offsets into stored
	encodings    []format.Encoding
	bounds       bounds
	entries      int64
	nulls        int64
	uncompressed int64
}

func (c *chunk) reset() {
	*c = chunk{page: c.page, stored: c.stored[:0], encodings: []format.Encoding{format.Plain, format.RLE}, bounds: noBounds}
	c.page.reset()
}

// finishPage encodes the open page, which starts at the given row of the group.
func (c *chunk) finishPage(e *encoder, firstRow int64) error {
	header, b, err := e.dataPage(&c.page)
	if err != nil {
		return err
	}
	start := len(c.stored)
	stored, uncompressed, err := e.frame(c.stored, header)
	if err != nil {
		return err
	}
	c.stored = stored
	c.locations = append(c.locations, format.PageLocation{Offset: int64(start), CompressedPageSize: int32(len(stored) - start), FirstRowIndex: firstRow})
	if encoding := header.DataPageHeader.V.Encoding; !slices.Contains(c.encodings, encoding) {
		c.encodings = append(c.encodings, encoding)
	}
	c.bounds = c.bounds.union(b)
	c.entries += int64(c.page.entries())
	c.nulls += int64(c.page.entries() - c.page.count)
	c.uncompressed += uncompressed
	c.page.reset()
	return nil
}

// writeTo writes the chunk, and returns its metadata and where its pages are in the file.
func (c *chunk) writeTo(out *output, e *encoder) (format.ColumnMetaData, format.OffsetIndex, error) {
	start := out.offset
	meta := format.ColumnMetaData{
		Type:                  c.page.physical(),
		Encoding:              c.encodings,
		PathInSchema:          c.page.path(),
		Codec:                 format.Zstd,
		NumValues:             c.entries,
		TotalUncompressedSize: c.uncompressed,
		Statistics:            c.page.statistics(c.bounds, c.nulls),
	}
	if c.page.narrow() {
		stored, uncompressed, err := e.frame(nil, e.dictionaryPage(highestIndex(c.bounds, c.page.signed()), c.page.signed()))
		if err != nil {
			return meta, format.OffsetIndex{}, err
		}
		meta.DictionaryPageOffset = start
		meta.TotalUncompressedSize += uncompressed
		out.write(stored)
	}
	meta.DataPageOffset = out.offset
	for i := range c.locations {
		c.locations[i].Offset += out.offset
	}
	out.write(c.stored)
	meta.TotalCompressedSize = out.offset - start
	index := format.OffsetIndex{PageLocations: c.locations}
	c.reset()
	return meta, index, out.err
}
