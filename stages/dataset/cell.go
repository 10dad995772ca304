package dataset

import (
	"bytes"
	"errors"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// A flaw says what is wrong with one cell.
type flaw struct{ cause, hint string }

func (f *flaw) Error() string { return f.cause }

var (
	notInteger    = &flaw{"is not an integer", "correct it, or give the column another type under types"}
	notBoolean    = &flaw{"is neither true nor false", notInteger.hint}
	notNumber     = &flaw{"is not a number", notInteger.hint}
	notList       = &flaw{"is not a list such as [1, 2, 3]", notInteger.hint}
	notUTF8       = &flaw{"is not UTF-8 text", "save the file as UTF-8"}
	tooLarge      = &flaw{"does not fit in 64 bits", "correct it, or keep a label as text under types"}
	aboveInt64    = &flaw{"is 2^63 or more", "give the column the type unsigned under types"}
	belowZero     = &flaw{"is negative", "correct it, or give the column the type integer under types"}
	misplacedSign = &flaw{"is a negative number as accountants write it", "format the column with a leading minus, or give it the type text under types"}
	rounded       = &flaw{"may have been rounded by a spreadsheet or a float", "write the file again from the exact integers, in a column formatted as text (in pandas: UInt64)"}
	ambiguous     = &flaw{"may hold a decimal mark or a thousands separator", "write integers without separators, or give the column the type float under types"}
)

// An integer has a sign apart from its magnitude, so that it holds any int64 and any uint64.
type integer struct {
	magnitude uint64
	negative  bool
}

// A notation is how a file writes numbers.
type notation struct {
	// commas says that commas separate cells, which they do only where the decimal mark is a point.
	commas bool
}

var (
	grouped    = regexp.MustCompile(`^[1-9]\d{0,2}(?:(?:,\d{3})+|(?:\.\d{3})+|(?:[ '’_\x{a0}\x{202f}]\d{3})+)$`)
	accounting = regexp.MustCompile(`^(?:\d+-|\(\d+\))$`)
	decimal    = regexp.MustCompile(`^(\d+)(?:[.,](\d*))? ?(?:([eE])([+-]?\d{1,3}))?$`)
)

// integer reads a cell as Python, R, PARI, Sage and spreadsheets write integers.
func (n notation) integer(cell []byte) (integer, *flaw) {
	digits, negative := bytes.CutPrefix(cell, []byte("-"))
	if !negative {
		digits, negative = bytes.CutPrefix(bytes.TrimPrefix(cell, []byte("+")), []byte("−"))
	}
	magnitude, problem := uint64(0), notInteger
	if len(digits) > 0 && digits[0]-'0' <= 9 {
		magnitude, problem = n.magnitude(digits)
	}
	if problem == notInteger && accounting.Match(cell) {
		problem = misplacedSign
	}
	return integer{magnitude, negative && magnitude > 0}, problem
}

// exactFloats is where float64 stops telling neighbouring integers apart.
const exactFloats = 1 << 53

func (n notation) magnitude(cell []byte) (uint64, *flaw) {
	whole, wasFloat := bytes.CutSuffix(cell, []byte(".0"))
	if value, length := leadingDigits(whole); length == len(whole) {
		if wasFloat && value >= exactFloats {
			return 0, rounded
		}
		return value, nil
	}
	text := string(cell)
	if grouped.MatchString(text) {
		points, commas := strings.Count(text, "."), strings.Count(text, ",")
		if points+commas == 1 && !n.commas {
			return 0, ambiguous
		}
		if points != 1 {
			text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }), "")
		}
	}
	if strings.Trim(text, "0123456789") != "" {
		return fromDecimal(text)
	}
	value, err := strconv.ParseUint(text, 10, 64)
	if errors.Is(err, strconv.ErrRange) {
		return 0, tooLarge
	}
	return value, nil
}

// fromDecimal accepts a float only if it shows every digit, or is as plain as R's 1e+05.
func fromDecimal(text string) (uint64, *flaw) {
	match := decimal.FindStringSubmatch(text)
	if match == nil || len(text) > 400 {
		return 0, notInteger
	}
	exponent, _ := strconv.Atoi(match[4])
	value, _ := new(big.Rat).SetString(match[1] + "." + match[2] + "e" + strconv.Itoa(exponent))
	if !value.IsInt() {
		return 0, notInteger
	}
	plain := match[2] == "" && match[3] == "e"
	if !value.Num().IsUint64() || value.Num().Uint64() >= exactFloats || exponent > len(match[2]) && !plain {
		return 0, rounded
	}
	return value.Num().Uint64(), nil
}

// leadingDigits reads up to 19 digits, which cannot overflow.
func leadingDigits(text []byte) (value uint64, length int) {
	for _, c := range text[:min(len(text), 19)] {
		if c -= '0'; c > 9 {
			break
		}
		value, length = value*10+uint64(c), length+1
	}
	return value, length
}

func (n notation) float(cell []byte) (float64, bool) {
	text := strings.Replace(string(cell), " E", "E", 1)
	if value, problem := n.integer(cell); problem == nil && value.negative {
		return -float64(value.magnitude), true
	} else if problem == nil {
		return float64(value.magnitude), true
	}
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return value, err == nil
}

func boolean(cell []byte) (value, ok bool) {
	switch string(cell) {
	case "true", "True", "TRUE", "yes", "Yes", "YES", "1":
		return true, true
	case "false", "False", "FALSE", "no", "No", "NO", "0":
		return false, true
	}
	return false, false
}

// missing reports whether a cell outside a text column stands for no value.
func missing(cell []byte) bool {
	switch string(cell) {
	case "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "None", "null", "NULL":
		return true
	}
	return false
}

// unwrap returns what is inside the brackets of a list, a tuple or a vector.
func unwrap(cell []byte) ([]byte, bool) {
	if len(cell) < 2 {
		return nil, false
	}
	if cell[len(cell)-1] == '~' {
		cell = cell[:len(cell)-1]
	}
	if i := strings.IndexByte("[({", cell[0]); i < 0 || len(cell) < 2 || cell[len(cell)-1] != "])}"[i] {
		return nil, false
	}
	return cell[1 : len(cell)-1], true
}

// list appends the elements of a list of integers, separated by commas or, as NumPy has it, spaces.
func list(to []integer, cell []byte) ([]integer, *flaw) {
	inside, ok := unwrap(cell)
	if !ok {
		return to, notList
	}
	for element := range bytes.FieldsFuncSeq(inside, func(r rune) bool { return r == ',' || r == ';' || r <= ' ' }) {
		value, problem := notation{commas: true}.integer(element)
		if problem == notInteger {
			return to, notList
		} else if problem != nil {
			return to, problem
		}
		to = append(to, value)
	}
	return to, nil
}
