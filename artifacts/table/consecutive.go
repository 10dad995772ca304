package table

import (
	"bytes"
	"encoding/binary"

	"github.com/parquet-go/bitpack/unsafecast"
)

// A page of consecutive integers, as n mostly is, has a delta encoding that depends only on its
// first value and its length: every block of 128 has a least delta of 1 and four miniblocks of
// no bits. Recognising it is several times faster than the general encoder and decoder.

// countOn adds values that continue the page's count. For any others it ends the counting,
// spells out the page's values, and returns false.
func (p *page) countOn(values []uint64) bool {
	if p.count == 0 {
		p.first = values[0]
	}
	if values[len(values)-1] >= p.first && countsFrom(values, p.first+uint64(p.count)) {
		p.count += len(values)
		return true
	}
	p.counting, p.values = false, resize(p.values, 8*p.count)
	countFrom(unsafecast.Slice[uint64](p.values), p.first)
	return false
}

func countsFrom(values []uint64, want uint64) bool {
	for ; len(values) >= 4; values, want = values[4:], want+4 {
		if (values[0]-want)|(values[1]-want-1)|(values[2]-want-2)|(values[3]-want-3) != 0 {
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

func countFrom(dst []uint64, next uint64) {
	for ; len(dst) >= 4; dst, next = dst[4:], next+4 {
		dst[0], dst[1], dst[2], dst[3] = next, next+1, next+2, next+3
	}
	for i := range dst {
		dst[i] = next + uint64(i)
	}
}

var consecutiveBlock = []byte{2, 0, 0, 0, 0}

func encodeConsecutive(dst []byte, first uint64, count int) []byte {
	blocks := (count - 1 + deltaBlock - 1) / deltaBlock // the first value is in the header
	return append(appendDeltaHeader(dst, first, count), bytes.Repeat(consecutiveBlock, blocks)...)
}

// decodeConsecutive fills dst and returns true if src encodes that many consecutive integers.
func decodeConsecutive(dst []uint64, src []byte) bool {
	rest := bytes.TrimPrefix(src, deltaPreamble)
	_, n := binary.Uvarint(rest)
	first, _ := binary.Varint(rest[max(n, 0):])
	if !bytes.Equal(src, encodeConsecutive(nil, uint64(first), len(dst))) {
		return false
	}
	countFrom(dst, uint64(first))
	return true
}
