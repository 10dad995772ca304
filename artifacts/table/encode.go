package table

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

var (
	codec    = &zstd.Codec{Level: zstd.SpeedFastest}
	protocol = new(thrift.CompactProtocol)
)

// encoder holds the buffers that all the columns of a writer share.
type encoder struct {
	body, scratch []byte
	// cycledSize, if not 0, is the size of a page of which body is one turn.
	cycledSize int
}

// dataPage encodes a page into e.body, using up its values.
func (e *encoder) dataPage(p *page) (format.PageHeader, bounds, error) {
	e.body = e.body[:0]
	if p.list {
		if err := e.levels(p.repetitions, 1); err != nil {
			return format.PageHeader{}, noBounds, err
		}
	}
	if p.present() > 0 {
		if err := e.levels(p.definitions, p.present()); err != nil {
			return format.PageHeader{}, noBounds, err
		}
	}
	encoding, b, err := e.values(p)
	return format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues:               int32(p.entries()),
		Encoding:                encoding,
		DefinitionLevelEncoding: format.RLE,
		RepetitionLevelEncoding: format.RLE,
		Statistics:              format.Statistics{NullCount: int64(p.entries() - p.count)},
	})}, b, err
}

func (e *encoder) dictionaryPage(highest int, signed bool) format.PageHeader {
	e.body = append(e.body[:0], dictionary(highest, signed)...)
	return format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{
		NumValues: int32(highest + 1),
		Encoding:  format.Plain,
	})}
}

func levelEncoding(highest byte) *rle.Encoding { return &rle.Encoding{BitWidth: bits.Len8(highest)} }

func (e *encoder) levels(levels []byte, highest byte) (err error) {
	e.scratch, err = levelEncoding(highest).EncodeLevels(e.scratch, levels)
	e.body = append(binary.LittleEndian.AppendUint32(e.body, uint32(len(e.scratch))), e.scratch...)
	return err
}

func (e *encoder) values(p *page) (encoding format.Encoding, b bounds, err error) {
	if p.counting && p.count > 0 {
		e.body = encodeConsecutive(e.body, p.first, p.count)
		return format.DeltaBinaryPacked, bounds{p.first, p.first + uint64(p.count-1)}, nil
	}
	if turn := p.turn(); turn != nil {
		e.body, e.cycledSize = append(e.body, turn...), len(p.values)
		return format.Plain, (&page{layout: p.layout, values: turn, count: len(turn) / p.width}).bounds(), nil
	}
	b, encoding = p.bounds(), format.DeltaBinaryPacked
	integers := arrow.IsInteger(p.leaf.ID())
	switch {
	case p.narrow():
		e.body = encodeIndices(e.body, p, highestIndex(b, p.signed()))
		return format.RLEDictionary, b, nil
	// Deltas of small integers, such as scattered residues, serve to pack their bits.
	case integers && p.width == 4 && p.count > 0 && (b.high-b.low < 1<<16 || mostlyAscending(unsafecast.Slice[int32](p.values))):
		e.scratch, err = parquet.DeltaBinaryPacked.EncodeInt32(e.scratch, unsafecast.Slice[int32](p.values))
	// Lists of factors come out a third larger as deltas, and spare zstd nearly all its time.
	case integers && p.width == 8 && p.count > 0 && (p.list || evenlyWide(p.values, b) || mostlyAscending(unsafecast.Slice[int64](p.values))):
		e.body = appendDeltas(slices.Grow(e.body, p.count*(bits.Len64(b.high-b.low)+2)/8), unsafecast.Slice[uint64](p.values))
		return encoding, b, nil
	case p.leaf.ID() == arrow.STRING:
		encoding = format.Plain
		e.scratch, err = parquet.Plain.EncodeByteArray(e.scratch, p.values, p.offsets)
	default:
		e.body = append(e.body, p.values...)
		return format.Plain, b, nil
	}
	e.body = extend(e.body, e.scratch)
	return encoding, b, err
}

// evenlyWide reports whether 64-bit values mostly need all the bits of the greatest, which leaves a byte
// or more unused. Packing them as deltas then saves as much as zstd would, in far less time.
func evenlyWide(page []byte, b bounds) bool {
	values := unsafecast.Slice[uint64](page)
	sample, widest, unused := values[:min(len(values), 512)], bits.Len64(b.high-b.low), 0
	for _, v := range sample {
		unused += widest - min(widest, bits.Len64(v))
	}
	return 16 < widest && widest < 56 && unused < 3*len(sample)
}

// mostlyAscending reports whether deltas will be smaller than the values, judging by the first ones.
func mostlyAscending[T int32 | int64](values []T) bool {
	sample, descents := values[:min(len(values), 512)], 0
	for i := 1; i < len(sample); i++ {
		if sample[i] < sample[i-1] {
			descents++
		}
	}
	return 8*descents < len(sample)
}
