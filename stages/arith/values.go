package arith

import (
	"encoding/binary"
	"unsafe"
)

// Values holds a label of every integer of a batch, laid out as an Arrow array.
type Values struct {
	// Data holds native integers of the label's type, or one bit for each boolean.
	Data []byte
	// Valid has a bit for each integer, clear where the label is null. It is nil if none is.
	Valid []byte

	words []uint64 // backs Data, to align it
}

// numbers sizes the values for count integers of type T.
func numbers[T int8 | uint8 | uint32 | uint64](v *Values, count int) []T {
	size := count * int(unsafe.Sizeof(T(0)))
	v.words = resize(v.words, size/8+1)
	start := unsafe.Pointer(&v.words[0])
	v.Data = unsafe.Slice((*byte)(start), size)
	return unsafe.Slice((*T)(start), count)
}

// bitmap sizes the values for count booleans.
func (v *Values) bitmap(count int) []byte { return numbers[uint8](v, bitmapBytes(count)) }

// setBooleans stores test(0) to test(count−1).
func (v *Values) setBooleans(count int, test func(i int) bool) {
	bitmap := v.bitmap(count)
	for start := 0; start < count; start += 64 {
		var word uint64
		for i := range min(64, count-start) {
			var bit uint64
			if test(start + i) {
				bit = 1
			}
			word |= bit << (i & 63)
		}
		binary.LittleEndian.PutUint64(bitmap[start/8:], word)
	}
}
