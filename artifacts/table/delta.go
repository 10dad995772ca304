package table

import (
	"encoding/binary"
	"math/bits"
)

// The sizes of Parquet's delta encoding, as every writer chooses them.
const deltaBlock, deltaMiniblock = 128, 32

var deltaPreamble = append(binary.AppendUvarint(nil, deltaBlock), deltaBlock/deltaMiniblock)

func appendDeltaHeader(dst []byte, first uint64, count int) []byte {
	dst = binary.AppendUvarint(append(dst, deltaPreamble...), uint64(count))
	return binary.AppendVarint(dst, int64(first))
}

// appendDeltas encodes some 64-bit values. It is about twice as fast as parquet-go, which packs wide
// values one at a time.
func appendDeltas(dst []byte, values []uint64) []byte {
	const mostBytes = binary.MaxVarintLen64 + deltaBlock/deltaMiniblock + 8*deltaBlock + 8
	dst = appendDeltaHeader(dst, values[0], len(values))
	var block [deltaBlock]uint64
	for ; len(values) > 1; values = values[min(deltaBlock, len(values)-1):] {
		least := differences(&block, values)
		dst = binary.AppendVarint(resize(dst, len(dst)+mostBytes)[:len(dst)], int64(least))
		widths, at := dst[len(dst):][:deltaBlock/deltaMiniblock], len(dst)+deltaBlock/deltaMiniblock
		for i := range widths {
			mini := (*[deltaMiniblock]uint64)(block[i*deltaMiniblock:])
			width := lower(mini, least)
			pack((*[8*deltaMiniblock + 8]byte)(dst[at:cap(dst)]), mini, width)
			widths[i], at = byte(width), at+int(width)*deltaMiniblock/8
		}
		dst = dst[:at]
	}
	return dst
}

// differences fills a block with the steps between the first values, pads it with the least, and returns that.
func differences(block *[deltaBlock]uint64, values []uint64) uint64 {
	if len(values) <= deltaBlock {
		least := int64(values[1] - values[0])
		for i, v := range values[1:] {
			block[i] = v - values[i]
			least = min(least, int64(block[i]))
		}
		for i := len(values) - 1; i < deltaBlock; i++ {
			block[i] = uint64(least)
		}
		return uint64(least)
	}
	v := (*[deltaBlock + 1]uint64)(values)
	even, odd := int64(v[1]-v[0]), int64(v[1]-v[0])
	for i := 0; i < deltaBlock-3; i += 4 {
		a, b, c, d := v[i+1]-v[i], v[i+2]-v[i+1], v[i+3]-v[i+2], v[i+4]-v[i+3]
		block[i], block[i+1], block[i+2], block[i+3] = a, b, c, d
		even, odd = min(even, min(int64(a), int64(c))), min(odd, min(int64(b), int64(d)))
	}
	return uint64(min(even, odd))
}

// lower subtracts from each value, and returns how many bits the greatest then needs.
func lower(mini *[deltaMiniblock]uint64, by uint64) uint {
	var all uint64
	for i := 0; i < deltaMiniblock-3; i += 4 {
		a, b, c, d := mini[i]-by, mini[i+1]-by, mini[i+2]-by, mini[i+3]-by
		mini[i], mini[i+1], mini[i+2], mini[i+3] = a, b, c, d
		all |= a | b | c | d
	}
	return uint(bits.Len64(all))
}

// pack writes values of so many bits end to end, and may spoil the word after them. Each store
// holds up to 7 bits of earlier values and 56 new ones.
func pack(dst *[8*deltaMiniblock + 8]byte, mini *[deltaMiniblock]uint64, width uint) {
	var pending uint64
	var filled, at uint
	put := func(v uint64, width uint) {
		pending |= v << (filled & 7)
		binary.LittleEndian.PutUint64(dst[at&255:], pending)
		filled += width
		at, pending, filled = at+filled>>3, pending>>(filled&56), filled&7
	}
	switch {
	case width <= 14:
		for i := 0; i < deltaMiniblock-3; i += 4 {
			put(mini[i]|mini[i+1]<<width|(mini[i+2]|mini[i+3]<<width)<<(2*width), 4*width)
		}
	case width <= 28:
		for i := 0; i < deltaMiniblock-1; i += 2 {
			put(mini[i]|mini[i+1]<<width, 2*width)
		}
	case width <= 56:
		for _, v := range mini {
			put(v, width)
		}
	default:
		for _, v := range mini {
			put(v&(1<<32-1), 32)
			put(v>>32, width-32)
		}
	}
}
