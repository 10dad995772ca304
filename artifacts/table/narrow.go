package table

import (
	"encoding/binary"
	"errors"

	"github.com/parquet-go/bitpack/unsafecast"
)

// Integers of 8 and 16 bits are stored as indices into the dictionary 0, 1, 2, … (or 0, -1, 1,
// -2, … when signed), packed at 2, 4, 8 or 16 bits. Parquet would otherwise widen them to 32.
// This way a page is nearly a copy of the Arrow buffer, and no symbol straddles two of zstd's bytes.

// padded is a count rounded up so that halving its bytes three times leaves whole words.
func padded(count int) int { return (count + 31) &^ 31 }

// encodeIndices appends a narrow page's values, which it overwrites, as one bit-packed run.
func encodeIndices(dst []byte, p *page, highest int) []byte {
	p.values = resize(p.values, padded(p.count)*p.width)
	clear(p.values[p.count*p.width:])
	if p.signed() {
		zigzag(p.values, 8*p.width)
	}
	packed, bits := p.values, 8*p.width
	for ; bits > 2 && highest < 1<<(bits/2); bits /= 2 {
		packed = halve(packed, bits/2)
	}
	groups := (p.count + 7) / 8
	dst = binary.AppendUvarint(append(dst, byte(bits)), uint64(groups)<<1|1)
	return append(dst, packed[:groups*bits]...)
}

func decodeIndices(p *page, src []byte) error {
	if len(src) < 2 {
		return errors.New("a page has no dictionary indices")
	}
	bits := int(src[0])
	_, n := binary.Uvarint(src[1:])
	if n <= 0 || bits < 2 || 8*p.width%bits != 0 || len(src) != 1+n+(p.count+7)/8*bits {
		return errors.New("a page has the wrong number of dictionary indices")
	}
	p.values = resize(p.values, padded(p.count)*p.width)
	copy(p.values, src[1+n:])
	for ; bits < 8*p.width; bits *= 2 {
		double(p.values[:padded(p.count)*bits/4], bits)
	}
	if p.signed() {
		unzigzag(p.values, 8*p.width)
	}
	p.values = p.values[:p.count*p.width]
	return nil
}

// dictionary returns the values of indices 0 to highest.
func dictionary(highest int, signed bool) []byte {
	values := make([]int32, highest+1)
	for i := range values {
		if values[i] = int32(i); signed {
			values[i] = int32(i>>1 ^ -(i & 1))
		}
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

// The functions below treat a 64-bit word as lanes of so many bits, and work in place.

// lanes returns the mask of one lane, and the word with a 1 in each.
func lanes(bits int) (mask, ones uint64) {
	mask = 1<<bits - 1
	return mask, ^uint64(0) / mask
}

func zigzag(data []byte, bits int) {
	mask, ones := lanes(bits)
	words := unsafecast.Slice[uint64](data)
	for i, w := range words {
		words[i] = w<<1&^ones ^ (w>>((bits-1)&63)&ones)*mask
	}
}

func unzigzag(data []byte, bits int) {
	mask, ones := lanes(bits)
	words := unsafecast.Slice[uint64](data)
	for i, w := range words {
		words[i] = w&^ones>>1 ^ (w&ones)*mask
	}
}

const (
	lowPairs   = 0x3333333333333333
	lowNibbles = 0x0f0f0f0f0f0f0f0f
	lowBytes   = 0x00ff00ff00ff00ff
	lowShorts  = 0x0000ffff0000ffff
)

// halve repacks lanes of twice so many bits into lanes of so many, which their values must fit.
func halve(data []byte, bits int) []byte {
	words := unsafecast.Slice[uint64](data)
	halves := unsafecast.Slice[uint32](data)[:len(words)]
	for i, w := range words {
		if bits <= 2 {
			w = (w | w>>2) & lowNibbles
		}
		if bits <= 4 {
			w = (w | w>>4) & lowBytes
		}
		w = (w | w>>8) & lowShorts
		halves[i] = uint32(w | w>>16)
	}
	return data[:len(data)/2]
}

// double is the inverse of halve, from the first half of data to all of it.
func double(data []byte, bits int) {
	words := unsafecast.Slice[uint64](data)
	halves := unsafecast.Slice[uint32](data)[:len(words)]
	for i := len(words) - 1; i >= 0; i-- {
		w := uint64(halves[i])
		w = (w | w<<16) & lowShorts
		w = (w | w<<8) & lowBytes
		if bits <= 4 {
			w = (w | w<<4) & lowNibbles
		}
		if bits <= 2 {
			w = (w | w<<2) & lowPairs
		}
		words[i] = w
	}
}
