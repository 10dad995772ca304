package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
)

type pairRow struct {
	Left         string   `parquet:"left_input"`
	Right        string   `parquet:"right_input"`
	Agreement    *float64 `parquet:"agreement"`
	SharedErrors int64    `parquet:"shared_errors"`
	Jaccard      *float64 `parquet:"jaccard"`
}

type recurrenceRow struct {
	Mistake string   `parquet:"mistake"`
	Models  int64    `parquet:"models"`
	Count   int64    `parquet:"count"`
	Share   *float64 `parquet:"share"`
}

// commonMistakes returns the row of the mistakes that every model makes: its false positives,
// which come first, or else its errors.
func commonMistakes(o output) (common recurrenceRow, err error) {
	rows, err := rowsOf[recurrenceRow](o, "recurrence")
	for _, row := range rows {
		if row.Models > common.Models {
			common = row
		}
	}
	common.Mistake = strings.ReplaceAll(common.Mistake, "_", " ") + "s"
	return common, err
}

func agreementDetail(w io.Writer, o output) error {
	const mostPairs = 10
	pairs, err := rowsOf[pairRow](o, "pairs")
	if err != nil {
		return err
	}
	fmt.Fprintln(w, "pair\t\tagreement\tshared errors\tJaccard of false positives")
	for _, pair := range pairs[:min(len(pairs), mostPairs)] {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", pair.Left, pair.Right, percent(pair.Agreement), humanize.Comma(pair.SharedErrors), fixed(pair.Jaccard, 4))
	}
	if len(pairs) > mostPairs {
		fmt.Fprintf(w, "and %d more pairs\n", len(pairs)-mostPairs)
	}
	common, err := commonMistakes(o)
	if common.Share != nil {
		fmt.Fprintf(w, "%s of the %s (%s) recur in all %d models.\n", percent(common.Share), common.Mistake, humanize.Comma(common.Count), common.Models)
	}
	return err
}

func agreementHeadline(o output) ([]figure, error) {
	common, err := commonMistakes(o)
	return []figure{{"models", fmt.Sprint(common.Models)}, {common.Mistake + " common to all", percent(common.Share)}}, err
}

// percent prints a share, or a dash if it is undefined.
func percent(share *float64) string {
	if share == nil {
		return "-"
	}
	return fmt.Sprintf("%.2f%%", 100**share)
}
