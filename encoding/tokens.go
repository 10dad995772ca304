package encoding

import "math"

// A Vocabulary is the tokens in which Int2Int writes integers: the digits of a base, then
// the two signs and the marks that start and end a sequence.
type Vocabulary struct {
	Base int
}

// Size returns the number of tokens.
func (v Vocabulary) Size() int { return v.Base + 4 }

// End is the token that follows an answer.
func (v Vocabulary) End() int32 { return int32(v.Base) + 2 }

func (v Vocabulary) plus() int32  { return int32(v.Base) }
func (v Vocabulary) minus() int32 { return int32(v.Base) + 1 }
func (v Vocabulary) start() int32 { return int32(v.Base) + 3 }

// Length returns how many tokens Spell needs for integers up to this magnitude.
func (v Vocabulary) Length(magnitude uint64) int {
	return DigitCount(magnitude, v.Base) + 2
}

// Spell fills tokens with a sign, the digits from the highest down, and end marks.
// It reports whether they fit.
func (v Vocabulary) Spell(tokens []int32, negative bool, magnitude uint64) bool {
	for i := range tokens {
		tokens[i] = v.End()
	}
	length := v.Length(magnitude)
	if length > len(tokens) {
		return false
	}
	if tokens[0] = v.plus(); negative {
		tokens[0] = v.minus()
	}
	v.writeDigits(tokens[1:length-1], magnitude)
	return true
}

func (v Vocabulary) writeDigits(tokens []int32, value uint64) {
	for i := len(tokens) - 1; i >= 0; i-- {
		tokens[i], value = int32(value%uint64(v.Base)), value/uint64(v.Base)
	}
}

// Read is the inverse of Spell. It fails on any sequence that Spell would not write.
func (v Vocabulary) Read(tokens []int32) (negative bool, magnitude uint64, ok bool) {
	if negative = tokens[0] == v.minus(); !negative && tokens[0] != v.plus() {
		return false, 0, false
	}
	for i, token := range tokens[1:] {
		if token == v.End() {
			return negative, magnitude, i == DigitCount(magnitude, v.Base) && (magnitude > 0 || !negative)
		}
		if int(token) >= v.Base || magnitude > (math.MaxUint64-uint64(token))/uint64(v.Base) {
			break
		}
		magnitude = magnitude*uint64(v.Base) + uint64(token)
	}
	return false, 0, false
}

// A Sentence writes a row of features as tokens. Every row has the same length.
type Sentence struct {
	Vocabulary
	template []int32
	slots    []slot
}

// A slot is the run of tokens that holds one feature.
type slot struct {
	feature, start, end int
}

// A speller is an encoding that has a token format.
type speller interface {
	vocabulary(s Scheme) Vocabulary
	// spell appends one input, whose features are numbered from first.
	spell(s Scheme, first int, sentence *Sentence)
}

// Sentence returns the token format of rows with the given number of inputs, if the encoding has one.
func (s Scheme) Sentence(inputs int) (*Sentence, bool) {
	format, ok := encoders[s.Kind].(speller)
	if !ok {
		return nil, false
	}
	sentence := &Sentence{Vocabulary: format.vocabulary(s)}
	sentence.template = []int32{sentence.start()}
	for input := range inputs {
		format.spell(s, input*len(s.Features()), sentence)
	}
	return sentence, true
}

// Tokens returns the length of the sentence.
func (s *Sentence) Tokens() int {
	return len(s.template)
}

// Write fills tokens from one row of features.
func (s *Sentence) Write(tokens, features []int32) {
	copy(tokens, s.template)
	for _, slot := range s.slots {
		s.writeDigits(tokens[slot.start:slot.end], uint64(features[slot.feature]))
	}
}

func (s *Sentence) appendSign() {
	s.template = append(s.template, s.plus())
}

// appendNumber adds the digits of a number and returns where they are.
func (s *Sentence) appendNumber(number int) (start, end int) {
	start = len(s.template)
	s.template = append(s.template, make([]int32, DigitCount(uint64(number), s.Base))...)
	s.writeDigits(s.template[start:], uint64(number))
	return start, len(s.template)
}

// appendFeature adds room for a feature that takes the given number of values.
func (s *Sentence) appendFeature(feature, size int) {
	start, end := s.appendNumber(size - 1)
	s.slots = append(s.slots, slot{feature, start, end})
}
