package report

import (
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
)

type distanceRow struct {
	Range         string  `parquet:"range"`
	Reference     string  `parquet:"reference"`
	Wasserstein   float64 `parquet:"wasserstein"`
	JSDistance    float64 `parquet:"js_distance"`
	JSAsPublished float64 `parquet:"js_as_published"`
}

func distributionDetail(w io.Writer, o output) error {
	rows, err := rowsOf[distanceRow](o, "distances")
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		blocks, _ := o.Artifact.Table("blocks")
		fmt.Fprintf(w, "primes counted in %s blocks\n", humanize.Comma(blocks.Rows()))
		return nil
	}
	fmt.Fprintf(w, "against %s\tWasserstein\tJS distance\tJS as published\n", rows[0].Reference)
	for _, row := range rows {
		fmt.Fprintf(w, "%s\t%.6f\t%.6f\t%.6f\n", row.Range, row.Wasserstein, row.JSDistance, row.JSAsPublished)
	}
	return nil
}

func distributionHeadline(o output) ([]figure, error) {
	rows, err := rowsOf[distanceRow](o, "distances")
	var figures []figure
	for _, row := range rows {
		figures = append(figures, figure{join("wasserstein", row.Range), fixed(&row.Wasserstein, 6)})
	}
	return figures, err
}
