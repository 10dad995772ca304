package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// decoder holds the buffer that all the columns of a scan share.
type decoder struct {
	body []byte
}

// decode fills p from a stored page of so many rows. A page's checksum leaves out its header, so
// every figure taken from there is checked against the body.
func (d *decoder) decode(p *page, stored []byte, rows int) (err error) {
	var header format.PageHeader
	reader := protocol.NewReaderFromBytes(stored)
	if err := thrift.NewDecoder(reader).Decode(&header); err != nil {
		return err
	}
	compressed := stored[reader.BytesRead():]
	if int32(crc32.ChecksumIEEE(compressed)) != header.CRC {
		return errors.New("a page does not match its checksum")
	}
	if p.reset(); d.decodeCycle(p, compressed, rows) {
		return nil
	}
	if d.body, err = codec.Decode(d.body, compressed); err != nil {
		return err
	}
	src, entries := d.body, int(header.DataPageHeader.V.NumValues)
	if p.list {
		if p.repetitions, src, err = decodeLevels(p.repetitions, src, 1, entries); err != nil {
			return err
		}
	}
	p.count = entries
	if p.present() > 0 {
		if p.definitions, src, err = decodeLevels(p.definitions, src, p.present(), entries); err != nil {
			return err
		}
		p.count = bytes.Count(p.definitions, []byte{p.present()})
	}
	if p.rows() != rows {
		return fmt.Errorf("a page has %d rows, not %d", p.rows(), rows)
	}
	return decodeValues(p, header.DataPageHeader.V.Encoding, src)
}

func decodeLevels(dst, src []byte, highest byte, entries int) (levels, rest []byte, err error) {
	if len(src) < 4 || int(binary.LittleEndian.Uint32(src)) > len(src)-4 {
		return nil, nil, errors.New("a page's levels are cut short")
	}
	end := 4 + int(binary.LittleEndian.Uint32(src))
	if levels, err = levelEncoding(highest).DecodeLevels(dst, src[4:end]); err == nil && len(levels) != entries {
		err = fmt.Errorf("a page has %d levels, not %d", len(levels), entries)
	}
	return levels, src[end:], err
}

func decodeValues(p *page, encoding format.Encoding, src []byte) (err error) {
	want := p.count * p.width
	switch {
	case p.narrow():
		return decodeIndices(p, src)
	case p.leaf.ID() == arrow.STRING:
		if p.values, p.offsets, err = parquet.Plain.DecodeByteArray(p.values, src, p.offsets); err == nil && len(p.offsets) != p.count+1 {
			err = errors.New("a page has the wrong number of strings")
		}
		return err
	case encoding == format.Plain:
		if p.values = append(p.values, src...); p.leaf.ID() == arrow.BOOL {
			want = (p.count + 7) / 8
		}
	case encoding != format.DeltaBinaryPacked:
		return fmt.Errorf("a page has the encoding %d", encoding)
	case p.width == 4:
		var values []int32
		values, err = parquet.DeltaBinaryPacked.DecodeInt32(unsafecast.Slice[int32](p.values), src)
		p.values = unsafecast.Slice[byte](values)
	default:
		if p.values = resize(p.values, want); !decodeConsecutive(unsafecast.Slice[uint64](p.values), src) {
			var values []int64
			values, err = parquet.DeltaBinaryPacked.DecodeInt64(unsafecast.Slice[int64](p.values), src)
			p.values = unsafecast.Slice[byte](values)
		}
	}
	if err == nil && len(p.values) != want {
		err = fmt.Errorf("a page has %d bytes of values, not %d", len(p.values), want)
	}
	return err
}
