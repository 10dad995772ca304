package dataset

import (
	"bytes"
	"slices"
)

// sniffRecords is how many rows decide a file's dialect and its header.
const sniffRecords = 200

// sniff chooses the delimiter that gives the most rows one width. Spaces come last, because they
// also surround cells.
func sniff(head []byte, newline byte) (best dialect, width int) {
	best, width, bestCount := dialect{',', newline, false}, 1, 0
	for _, d := range []dialect{{'\t', newline, false}, {';', newline, false}, {'|', newline, false}, best, {',', newline, true}, {' ', newline, false}} {
		if bytes.IndexByte(head, d.delimiter) < 0 || d.wrapped && !bytes.ContainsAny(head, "[({") || d.delimiter == ' ' && bestCount > 0 {
			continue
		}
		records := d.records(head, sniffRecords)
		common, count := commonWidth(records)
		if common > 1 && count > bestCount && 2*count >= len(records) {
			best, width, bestCount = d, common, count
		}
	}
	return best, width
}

// commonWidth returns the most frequent number of cells, the larger on a tie, and its frequency.
func commonWidth(records []record) (width, count int) {
	counts := map[int]int{}
	for _, r := range records {
		w := len(r.cells)
		if counts[w]++; counts[w] > count || counts[w] == count && w > width {
			width, count = w, counts[w]
		}
	}
	return width, count
}

func numeric(cell []byte) bool {
	_, isList := unwrap(cell)
	_, problem := notation{}.integer(cell)
	return isList || problem != notInteger
}

// findHeader returns the names of the columns, if the file has them, and where its rows start.
// What comes before the header is a title.
func (d dialect) findHeader(head []byte, width int, n string) (names [][]byte, start int) {
	records := append(d.records(head, sniffRecords), record{offset: len(head)})
	for i, r := range records[:len(records)-1] {
		at, below := slices.IndexFunc(r.cells, func(cell []byte) bool { return plainName(string(cell)) == n }), records[i+1]
		if at >= 0 && len(r.cells) >= width && (below.cells == nil || at < len(below.cells) && numeric(below.cells[at])) {
			return r.cells, below.offset
		}
	}
	first := slices.IndexFunc(records, func(r record) bool {
		return r.cells == nil || numeric(r.cells[0]) || len(r.cells) >= width && slices.ContainsFunc(r.cells, numeric)
	})
	start = records[first].offset
	for i, r := range records[:first] {
		if len(r.cells) >= width && filled(r.cells) > max(filled(names), min(width-1, 1)) {
			names, start = r.cells, records[i+1].offset
		}
	}
	if names == nil {
		names = d.commentHeader(head[:start], width, n)
	}
	return names, start
}

// commentHeader finds a header that is written as a comment, as numpy.savetxt does.
func (d dialect) commentHeader(before []byte, width int, n string) [][]byte {
	before = bytes.TrimSpace(before)
	line, isComment := bytes.CutPrefix(before[bytes.LastIndexByte(before, d.newline)+1:], []byte("#"))
	cells, _ := d.split(nil, append(slices.Clip(line), d.newline))
	if isComment && len(cells) == width && slices.ContainsFunc(cells, func(cell []byte) bool { return plainName(string(cell)) == n }) {
		return cells
	}
	return nil
}

// rowStart returns where a row starts in a window that begins anywhere in a file. A newline
// within quotes is passed over, because the rows after it have stray quotes or the wrong width.
// Should one be chosen all the same, the part before it ends in an open quote and is refused.
func (d dialect) rowStart(window []byte, width int) int {
	const tries, witnesses = 200, 16
	first := bytes.IndexByte(window, d.newline) + 1
	for at, try := first, 0; try < tries; try++ {
		if !slices.ContainsFunc(d.records(window[at:], witnesses), func(r record) bool {
			return len(r.cells) != width || bytes.Count(d.raw(window[at+r.offset:]), []byte(`"`))%2 == 1
		}) {
			return at
		}
		at += bytes.IndexByte(window[at:], d.newline) + 1
	}
	return first
}

// raw returns the first row as it is written.
func (d dialect) raw(text []byte) []byte {
	_, length := d.split(nil, text)
	return text[:length]
}
