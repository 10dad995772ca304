package table

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/parquet-go/bitpack/unsafecast"
)

// The residues of consecutive integers go round a short cycle. In zstd such a page is one turn
// and an order to repeat it. Spelling that frame out, and recognising it
// again, is some ten times as fast as the general compressor and decompressor.

const (
	leastCyclicRows = 1 << 10
	leastTurns      = 8
	matchBytes      = 1 << 16
)

// mayCycle reports whether a page of the column is just its values, of four bytes each.
func (l layout) mayCycle() bool { return l.width == 4 && l.present() == 0 }

// turn returns the values that the page repeats, or nil. It finds only cycles that pass their
// first value once.
func (p *page) turn() []byte {
	if !p.mayCycle() || p.count < leastCyclicRows {
		return nil
	}
	values := unsafecast.Slice[uint32](p.values)
	period := 4 * (1 + slices.Index(values[1:1+p.count/leastTurns], values[0]))
	if period == 0 || !bytes.Equal(p.values[period:], p.values[:len(p.values)-period]) {
		return nil
	}
	return p.values[:period]
}

// CycleRowBytes returns the bytes a row that the turns of some cycles take, each as a column of
// a table. One that is too long to be stored that way counts nothing.
func CycleRowBytes(schema *arrow.Schema, periods []int) (bytes float64) {
	rows := pageRows(schema)
	for _, period := range periods {
		if period*leastTurns <= rows {
			bytes += 4 * float64(period) / float64(rows)
		}
	}
	return bytes
}

// compressCycle appends the frame of a turn that is repeated up to the given size.
func compressCycle(dst, turn []byte, size int) []byte {
	dst = appendFrameHeader(dst, size)
	dst = appendBlock(dst, rawBlock, turn)
	rest := size - len(turn)
	for blocks := (rest + matchBytes - 1) / matchBytes; blocks > 0; blocks-- {
		kind, length := compressedBlock, rest/blocks
		if rest -= length; rest == 0 {
			kind |= lastBlock
		}
		// No literals and one sequence, whose three codes each take one byte. The bits that follow
		// are the low ones of its length and its offset. The offset's highest doubles as the end mark.
		offset, lengthBits := uint(len(turn)+3), bits.Len(uint(length-3))-1
		block := []byte{0, 1, 0x54, 0, byte(bits.Len(offset) - 1), byte(36 + lengthBits)}
		for stream := uint64(offset)<<lengthBits | uint64(length-3-1<<lengthBits); stream > 0; stream >>= 8 {
			block = append(block, byte(stream))
		}
		dst = appendBlock(dst, kind, block)
	}
	return dst
}

// decodeCycle fills the page and returns true if compressCycle made the frame, for so many rows.
func (d *decoder) decodeCycle(p *page, frame []byte, rows int) bool {
	const turnAt = len(frameHeader) + 4 + 3
	if !p.mayCycle() || rows < leastCyclicRows || rows > BatchRows || len(frame) < turnAt {
		return false
	}
	period := int(binary.LittleEndian.Uint32(frame[turnAt-4:]) >> (8 + 3))
	if period == 0 || period > min(len(frame)-turnAt, 4*rows/leastTurns) {
		return false
	}
	turn := frame[turnAt:][:period]
	if d.body = compressCycle(d.body[:0], turn, 4*rows); !bytes.Equal(d.body, frame) {
		return false
	}
	p.count, p.values = rows, resize(p.values, 4*rows)
	repeat(p.values, copy(p.values, turn))
	return true
}

// repeat fills a slice with copies of its first values.
func repeat(values []byte, filled int) {
	for ; filled < len(values); filled *= 2 {
		copy(values[filled:], values[:filled])
	}
}
