package dataset

import (
	"encoding/binary"
	"math/bits"
)

var powersOfTen = [...]uint64{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// addPlain adds leading rows in their most common form, bare integers and booleans in one cell for
// each column, and stops after the given number or before any other row. It returns their length.
func (d dialect) addPlain(columns []*column, text []byte, most int) (rows, length int) {
	for at := 0; rows < most && at < len(text); rows, length = rows+1, at {
		for i, c := range columns {
			word, end := plainCell(c, text, at)
			want := d.delimiter
			if i == len(columns)-1 {
				if want = d.newline; end > at && text[end] == '\r' && want == '\n' {
					end++
				}
			}
			if end == at || text[end] != want {
				for _, done := range columns[:i] {
					done.words = done.words[:len(done.words)-1]
				}
				return rows, length
			}
			c.words, at = append(c.words, word), end+1
		}
	}
	return rows, length
}

// plainCell reads a bare integer of up to 18 digits, or a boolean, eight bytes at a time. It
// returns the position that it was given if there is none, or if the text is about to end.
// Signs and truth values take no branch, because labels are as hard to predict as anything.
func plainCell(c *column, text []byte, at int) (word uint64, end int) {
	if at+32 > len(text) {
		return 0, at
	}
	if c.scalar == scalarBoolean {
		const lowerCase, spellsTrue, spellsFalse = 0x2020202020, 0x65757274, 0x65736c6166
		letters := binary.LittleEndian.Uint64(text[at:]) | lowerCase
		word = letters >> 4 & 1 // the bit that t has and f lacks
		if letters&(0xffffffffff>>(8*word)) != spellsFalse^(-word&(spellsFalse^spellsTrue)) {
			return 0, at
		}
		return word, at + 5 - int(word)
	}
	sign := (uint64(text[at]^'-') - 1) >> 63
	start := at + int(sign)
	word, digits := eightDigits(binary.LittleEndian.Uint64(text[start:]))
	for end = start + digits; digits == 8 && end-start < 24; end += digits {
		var value uint64
		value, digits = eightDigits(binary.LittleEndian.Uint64(text[end:]))
		word = word*powersOfTen[digits] + value
	}
	if end == start || end-start > 18 || c.scalar == scalarUnsigned && sign == 1 {
		return 0, at
	}
	return (word ^ -sign) + sign, end
}

// eightDigits returns the value and the count of the digits that eight bytes start with. Adding
// 0x76 sets a byte's top bit from 10 upward, and each multiplication joins neighbouring groups.
func eightDigits(text uint64) (value uint64, count int) {
	const ones = 0x0101010101010101
	text ^= '0' * ones
	count = bits.TrailingZeros64(((text+0x76*ones)|text)&(0x80*ones)) / 8
	text <<= 64 - 8*uint(count)
	text = text * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	text = text * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return text * (10000<<32 + 1) >> 32, count
}
