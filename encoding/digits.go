package encoding

import "fmt"

// digits writes n in a base, with digit_i the coefficient of base^i.
type digits struct{}

func (digits) fit(s Scheme, _, last uint64) (Scheme, error) {
	needed := DigitCount(last, s.Base)
	if s.Digits == 0 {
		s.Digits = needed
	}
	if s.Digits < needed {
		return s, &Misfit{"digits", fmt.Sprintf("%d has more than %d digits in base %d", last, s.Digits, s.Base),
			fmt.Sprintf("digits: %d would fit", needed)}
	}
	return s, nil
}

func (digits) features(s Scheme) []Feature {
	features := make([]Feature, s.Digits)
	for i := range features {
		features[i] = Feature{fmt.Sprintf("digit_%d", i), s.Base}
	}
	return features
}

func (digits) encode(s Scheme, integers []uint64, columns [][]int32) {
	const block = 1 << 10 // rows whose quotients stay in the first cache
	base := newDivisor(s.Base)
	var quotients [block]uint64
	for lo := 0; lo < len(integers); lo += block {
		rest := quotients[:copy(quotients[:], integers[lo:])]
		for _, column := range columns[:s.Digits] {
			column = column[lo:][:len(rest)]
			for row, n := range rest {
				quotient, digit := base.divide(n)
				rest[row], column[row] = quotient, int32(digit)
			}
		}
	}
}

// DigitCount returns how many digits n has in a base.
func DigitCount(n uint64, base int) int {
	count := 1
	for ; n >= uint64(base); n /= uint64(base) {
		count++
	}
	return count
}

func (digits) vocabulary(s Scheme) Vocabulary {
	return Vocabulary{Base: s.Base}
}

func (digits) spell(s Scheme, first int, sentence *Sentence) {
	sentence.appendSign()
	for i := s.Digits - 1; i >= 0; i-- {
		sentence.appendFeature(first+i, s.Base)
	}
}
