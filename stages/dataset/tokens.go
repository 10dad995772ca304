package dataset

import (
	"bytes"
	"cmp"
	"fmt"
	"math/bits"
	"regexp"
	"strconv"
)

// tokens reads Int2Int's format: on each line the input's tokens, a tab and the output's. An
// integer is a sign and its digits in some base, or one bare token. V3 announces three of them.
type tokens struct {
	base uint64
}

const usualBase = 1000

var tokenLine = regexp.MustCompile(`\A\s*(?:V\d+ +-?\d|(?:V\d+ +)*[+-] +\d)[^\t\n]*\t`)

// openTokens returns nil for a file in another format.
func openTokens(head []byte, newline byte, o Options) (*tokens, error) {
	if !tokenLine.Match(head) {
		return nil, nil
	}
	t := &tokens{base: uint64(cmp.Or(o.Base, usualBase))}
	var highest uint64
	for _, r := range (dialect{'\t', newline, false}).records(head, sniffRecords) {
		for token := range bytes.FieldsSeq(r.cells[0]) {
			if digit, length := leadingDigits(token); length == len(token) {
				highest = max(highest, digit)
			}
		}
	}
	if o.Base == 0 && highest < usualBase/2 && bytes.Contains(head, []byte("+ ")) {
		return nil, &Error{
			Setting: "base", Cause: fmt.Sprintf("the first lines have no digit above %d, so the base may not be the usual %d", highest, usualBase),
			Hint: "give the base that the file was written in, such as base: 10 or base: 1000",
		}
	}
	return t, nil
}

// spell appends the integer or the list that a cell's tokens stand for. An output that is made of
// other words stays as it is.
func (t *tokens) spell(to, cell []byte, position int) ([]byte, *flaw) {
	var values []integer
	announced, digits := uint64(0), -1 // digits is -1 outside a signed integer
	for token := range bytes.FieldsSeq(cell) {
		value, problem := notation{}.integer(bytes.TrimPrefix(token, []byte("V")))
		switch sign := string(token); {
		case (sign == "+" || sign == "-") && digits != 0:
			values, digits = append(values, integer{negative: sign == "-"}), 0
		case problem != nil && position > 0:
			return append(to, cell...), nil
		case problem != nil:
			return to, &flaw{fmt.Sprintf("has the token %.20q, which is not part of an integer", token), "inputs are integers or arrays of them"}
		case token[0] == 'V':
			announced, digits = max(announced, 1)*value.magnitude, -1
		case digits < 0:
			values = append(values, value)
		default:
			if problem := t.shiftIn(&values[len(values)-1], value); problem != nil {
				return to, problem
			}
			digits++
		}
	}
	if digits == 0 || announced > 0 && announced != uint64(len(values)) {
		return to, &flaw{"has fewer or more integers than it announces", "see whether the line is cut short"}
	}
	return appendIntegers(to, values, announced > 0 || len(values) > 1), nil
}

func (t *tokens) shiftIn(value *integer, digit integer) *flaw {
	if digit.negative || digit.magnitude >= t.base {
		return &flaw{fmt.Sprintf("has a digit that base %d lacks", t.base), "set base to the one that the file was written in"}
	}
	high, low := bits.Mul64(value.magnitude, t.base)
	if value.magnitude = low + digit.magnitude; high > 0 || value.magnitude < low {
		return &flaw{"does not fit in 64 bits", "check that base is the one that the file was written in"}
	}
	return nil
}

func appendIntegers(to []byte, values []integer, asList bool) []byte {
	if asList {
		return append(appendIntegers(append(to, '['), values, false), ']')
	}
	for i, value := range values {
		if i > 0 {
			to = append(to, ',')
		}
		if value.negative {
			to = append(to, '-')
		}
		to = strconv.AppendUint(to, value.magnitude, 10)
	}
	return to
}
