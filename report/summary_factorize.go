package report

import (
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
)

type omegaRow struct {
	BigOmega uint8   `parquet:"big_omega"`
	Total    int64   `parquet:"total"`
	Selected int64   `parquet:"selected"`
	Rate     float64 `parquet:"rate"`
}

func factorizeDetail(w io.Writer, o output) error {
	const mostRows = 8
	rows, err := rowsOf[omegaRow](o, "by_big_omega")
	if err != nil {
		return err
	}
	fmt.Fprintln(w, "Ω\tintegers\tselected\trate")
	var shown int
	var rest int64
	for _, row := range rows {
		if row.Selected == 0 {
			continue
		}
		if shown++; shown > mostRows {
			rest += row.Selected
			continue
		}
		fmt.Fprintf(w, "%d\t%s\t%s\t%.2f%%\n", row.BigOmega, humanize.Comma(row.Total), humanize.Comma(row.Selected), 100*row.Rate)
	}
	if rest > 0 {
		fmt.Fprintf(w, "other\t\t%s\t\n", humanize.Comma(rest))
	}
	total, selected := omegaTotals(rows)
	fmt.Fprintf(w, "all\t%s\t%s\t\n", humanize.Comma(total), humanize.Comma(selected))
	return nil
}

func factorizeHeadline(o output) ([]figure, error) {
	rows, err := rowsOf[omegaRow](o, "by_big_omega")
	_, selected := omegaTotals(rows)
	return []figure{{"selected", humanize.Comma(selected)}}, err
}

func omegaTotals(rows []omegaRow) (total, selected int64) {
	for _, row := range rows {
		total, selected = total+row.Total, selected+row.Selected
	}
	return total, selected
}
