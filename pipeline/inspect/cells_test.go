package inspect

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
)

func TestCellsAreSafeToPrintAndToMarshal(t *testing.T) {
	cells := []any{strict(math.NaN()), strict([]any{float32(math.Inf(1)), float32(0.5)}), uint64(math.MaxUint64), "a\x1b[2J\tb"}
	text, err := json.Marshal(cells)
	if want := `[null,[null,0.5],18446744073709551615,"a\u001b[2J\tb"]`; err != nil || string(text) != want {
		t.Errorf("got %s and %v, want %s", text, err, want)
	}
	var line []string
	for _, cell := range cells {
		line = append(line, cellText(cell))
	}
	var printed strings.Builder
	printGrid(&printed, "", [][]string{line})
	if want := `null  [null, 0.5]  18446744073709551615  "a\x1b[2J\tb"` + "\n"; printed.String() != want {
		t.Errorf("got %q, want %q", printed.String(), want)
	}
}
