package table

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/parquet-go/bitpack/unsafecast"
)

// Integers of 8 and 16 bits are stored as indices into the dictionary 0, 1, 2, … (or 0, -1, 1,
// -2, … when signed), packed at a whole number of bytes. Parquet would otherwise widen them to
// 32 bits. This way a page is nearly a copy of the Arrow buffer, and zstd sees whole symbols.

// encodeIndices appends a narrow page's values, which it overwrites, as one bit-packed run.
func encodeIndices(dst []byte, p *page, highest int) []byte {
	if p.signed() && p.width == 1 {
		zigzag(unsafecast.Slice[int8](p.values))
	} else if p.signed() {
		zigzag(unsafecast.Slice[int16](p.values))
	}
	width, groups := 1, (p.count+7)/8
	if highest > 0xff {
		width = 2
	}
	dst = binary.AppendUvarint(append(dst, byte(8*width)), uint64(groups)<<1|1)
	start := len(dst)
	dst = resize(dst, start+8*groups*width)
	if width == p.width {
		copy(dst[start:], p.values)
	} else {
		narrowWords(dst[start:], unsafecast.Slice[uint16](p.values))
	}
	clear(dst[start+p.count*width:])
	return dst
}

func decodeIndices(p *page, src []byte) error {
	if len(src) < 2 {
		return errors.New("no dictionary indices")
	}
	width := int(src[0] / 8)
	_, n := binary.Uvarint(src[1:])
	if n <= 0 || width > p.width || len(src) != 1+n+(p.count+7)/8*8*width {
		return errors.New("wrong number of dictionary indices")
	}
	p.values = resize(p.values, p.count*p.width)
	if width == p.width {
		copy(p.values, src[1+n:])
	} else {
		widenBytes(unsafecast.Slice[uint16](p.values), src[1+n:])
	}
	if p.signed() && p.width == 1 {
		unzigzag(p.values)
	} else if p.signed() {
		unzigzag(unsafecast.Slice[uint16](p.values))
	}
	return nil
}

// dictionary returns the values of indices 0 to highest.
func dictionary(highest int, signed bool) []byte {
	values := make([]uint32, highest+1)
	for i := range values {
		values[i] = uint32(i)
	}
	if signed {
		unzigzag(values)
	}
	return unsafecast.Slice[byte](values)
}

// highestIndex bounds the dictionary indices of the values within b.
func highestIndex(b bounds, signed bool) int {
	if !signed || b == noBounds {
		return int(b.high)
	}
	return int(max(2*signedOf(b.high), -2*signedOf(b.low)-1))
}

func zigzag[T int8 | int16](values []T) {
	for i, v := range values {
		values[i] = v<<1 ^ T(int16(v)>>15)
	}
}

func unzigzag[T uint8 | uint16 | uint32](values []T) {
	for i, v := range values {
		values[i] = v>>1 ^ -(v & 1)
	}
}

// narrowWords copies values below 256 into bytes, four at a time.
func narrowWords(dst []byte, src []uint16) {
	quads := unsafecast.Slice[uint64](src)
	packed := unsafecast.Slice[uint32](dst)[:len(quads)]
	for i, quad := range quads {
		quad |= quad >> 8
		packed[i] = uint32(quad&0xffff | quad>>16&0xffff0000)
	}
	for i := len(src) &^ 3; i < len(src); i++ {
		dst[i] = byte(src[i])
	}
}

func widenBytes(dst []uint16, src []byte) {
	quads := unsafecast.Slice[uint64](dst)
	for i, packed := range unsafecast.Slice[uint32](src)[:len(quads)] {
		quad := (uint64(packed) | uint64(packed)<<16) & 0x0000ffff0000ffff
		quads[i] = (quad | quad<<8) & 0x00ff00ff00ff00ff
	}
	for i := len(dst) &^ 3; i < len(dst); i++ {
		dst[i] = uint16(src[i])
	}
}

// A page of consecutive integers, as n mostly is, has a delta encoding that depends only on its
// first value and its length: every block of 128 has a least delta of 1 and four miniblocks of
// no bits. Recognising it is several times faster than the general encoder and decoder.

func consecutive(values []uint64) bool {
	if len(values) == 0 || values[len(values)-1] < values[0] {
		return false
	}
	want := values[0]
	for ; len(values) >= 4; values, want = values[4:], want+4 {
		if values[0] != want || values[1] != want+1 || values[2] != want+2 || values[3] != want+3 {
			return false
		}
	}
	for i, v := range values {
		if v != want+uint64(i) {
			return false
		}
	}
	return true
}

var (
	deltaPreamble    = []byte{0x80, 0x01, 4}
	consecutiveBlock = []byte{2, 0, 0, 0, 0}
)

func encodeConsecutive(dst []byte, first uint64, count int) []byte {
	dst = binary.AppendUvarint(append(dst, deltaPreamble...), uint64(count))
	dst = binary.AppendVarint(dst, int64(first))
	return append(dst, bytes.Repeat(consecutiveBlock, (count+126)/128)...)
}

// decodeConsecutive fills dst and returns true if src encodes that many consecutive integers.
func decodeConsecutive(dst []uint64, src []byte) bool {
	rest := bytes.TrimPrefix(src, deltaPreamble)
	_, n := binary.Uvarint(rest)
	first, _ := binary.Varint(rest[max(n, 0):])
	next := uint64(first)
	if !bytes.Equal(src, encodeConsecutive(nil, next, len(dst))) {
		return false
	}
	for ; len(dst) >= 4; dst, next = dst[4:], next+4 {
		dst[0], dst[1], dst[2], dst[3] = next, next+1, next+2, next+3
	}
	for i := range dst {
		dst[i] = next + uint64(i)
	}
	return true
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
