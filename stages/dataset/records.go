package dataset

import (
	"bytes"
	"slices"
)

// maxRecordBytes bounds a row, and so how far a quote that is never closed is followed.
const maxRecordBytes = 1 << 20

var longRow = &flaw{"the row is longer than 1 MiB", "look for a quote that is not closed"}

// A dialect is how a text file divides into rows and cells. It has its own splitter because
// encoding/csv cannot start in mid-file or keep a bare [1, 2] in one cell.
type dialect struct {
	delimiter, newline byte
	// wrapped says that each row is in brackets, as a PARI vector or a Python tuple is.
	wrapped bool
}

// split appends the cells of the first row, trimmed and unquoted, and returns its length, which
// is 0 if the text ends first. A comment has no cells. It starts with "# ", unlike #N/A or #1.
func (d dialect) split(cells [][]byte, text []byte) (_ [][]byte, length int) {
	end := bytes.IndexByte(text, d.newline)
	if end < 0 || text[0] == '#' && (d.delimiter == ' ' || text[1] == ' ' || len(bytes.TrimSpace(text[:end])) == 1) {
		return cells, end + 1
	}
	if d.wrapped {
		if inside, ok := unwrap(bytes.TrimSpace(text[:end])); ok {
			cells, _ = dialect{',', d.newline, false}.split(cells, append(slices.Clip(inside), d.newline))
			for i, cell := range cells {
				cells[i] = bytes.Trim(cell, "'")
			}
			return cells, end + 1
		}
	}
	for at := 0; ; at++ {
		for at < end && text[at] == ' ' {
			at++
		}
		cell, start := []byte(nil), at
		switch text[at] {
		case '"':
			if cell, at = unquote(text, at); at < 0 {
				return cells, 0
			}
			if end, start = at+bytes.IndexByte(text[at:], d.newline), at; end < at {
				return cells, 0
			}
		case '[', '(', '{':
			at += bracketed(text[at:end])
		}
		for at < end && text[at] != d.delimiter {
			at++
		}
		if rest := bytes.TrimSpace(text[start:at]); cell == nil {
			cell = rest
		} else if cell = bytes.TrimSpace(cell); len(rest) > 0 {
			cell = slices.Concat(cell, text[start:at])
		}
		if at < end || len(cell) > 0 || d.delimiter != ' ' {
			cells = append(cells, cell)
		}
		if at == end {
			return cells, end + 1
		}
	}
}

// unquote returns the text that is quoted from a position, and where it ends, or -1.
func unquote(text []byte, opening int) ([]byte, int) {
	for at := opening + 1; ; at += 2 {
		next := bytes.IndexByte(text[at:], '"')
		if at += next; next < 0 || at+1 == len(text) {
			return nil, -1
		}
		if cell := text[opening+1 : at]; text[at+1] != '"' {
			if bytes.IndexByte(cell, '"') >= 0 {
				cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
			}
			return cell, at + 1
		}
	}
}

// bracketed returns the length of the brackets that a line starts with, or 0 if they do not close.
func bracketed(line []byte) int {
	depth := 0
	for i, c := range line {
		switch c {
		case '[', '(', '{':
			depth++
		case ']', ')', '}':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

// A record is a row that is not blank, with the position at which it starts.
type record struct {
	cells  [][]byte
	offset int
}

// records returns the first whole rows of a text.
func (d dialect) records(text []byte, most int) (found []record) {
	for at := 0; len(found) < most; {
		cells, length := d.split(nil, text[at:])
		if length == 0 {
			break
		}
		if filled(cells) > 0 {
			found = append(found, record{cells, at})
		}
		at += length
	}
	return found
}

func filled(cells [][]byte) (count int) {
	for _, cell := range cells {
		if len(cell) > 0 {
			count++
		}
	}
	return count
}
