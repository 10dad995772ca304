package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize"
)

type metricRow struct {
	Metric string   `parquet:"metric"`
	Class  *string  `parquet:"class"`
	Value  *float64 `parquet:"value"`
	Low    *float64 `parquet:"low"`
	High   *float64 `parquet:"high"`
}

// metricRows is the table of a metrics stage.
type metricRows []metricRow

// find returns a metric of a class, or an overall one for the empty class.
func (rows metricRows) find(metric, class string) (metricRow, bool) {
	for _, row := range rows {
		if row.Metric == metric && (row.Class == nil && class == "" || row.Class != nil && *row.Class == class) {
			return row, true
		}
	}
	return metricRow{}, false
}

func (rows metricRows) classes() []string {
	var classes []string
	for _, row := range rows {
		if row.Metric == "recall" && row.Class != nil {
			classes = append(classes, *row.Class)
		}
	}
	return classes
}

func (row metricRow) withInterval() string {
	if row.Low == nil || row.High == nil {
		return fixed(row.Value, 4)
	}
	return fmt.Sprintf("%s [%.4f, %.4f]", fixed(row.Value, 4), *row.Low, *row.High)
}

var overallMetrics = []string{"accuracy", "exact_match", "auc", "log_loss"}

func metricsDetail(w io.Writer, o output) error {
	const mostClasses = 12
	all, err := rowsOf[metricRow](o, "metrics")
	if err != nil {
		return err
	}
	rows := metricRows(all)
	if classes := rows.classes(); len(classes) > 0 {
		fmt.Fprintln(w, "class\tprecision\trecall\tF1\trows")
		for _, class := range classes[:min(len(classes), mostClasses)] {
			precision, _ := rows.find("precision", class)
			recall, _ := rows.find("recall", class)
			f1, _ := rows.find("f1", class)
			support, _ := rows.find("support", class)
			fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", class, precision.withInterval(), recall.withInterval(), fixed(f1.Value, 4), count(support))
		}
		if len(classes) > mostClasses {
			fmt.Fprintf(w, "and %d more classes\n", len(classes)-mostClasses)
		}
		fmt.Fprintln(w)
	}
	for _, name := range overallMetrics {
		if row, ok := rows.find(name, ""); ok {
			fmt.Fprintf(w, "%s\t%s\n", name, row.withInterval())
		}
	}
	for _, row := range rows {
		if row.Class == nil && !slices.Contains(overallMetrics, row.Metric) && row.Value != nil && *row.Value > 0 {
			fmt.Fprintf(w, "%s\t%s\n", row.Metric, count(row))
		}
	}
	for _, value := range o.published() {
		if row, ok := rows.find(value.Metric, value.Class); ok {
			fmt.Fprintf(w, "published %s: %g (%s), measured %s\n", join(value.Metric, value.Class), value.Value, value.Source, fixed(row.Value, 4))
		}
	}
	return nil
}

func metricsHeadline(o output) ([]figure, error) {
	all, err := rowsOf[metricRow](o, "metrics")
	rows := metricRows(all)
	var figures []figure
	if classes := rows.classes(); len(classes) == 2 {
		for _, class := range classes {
			row, _ := rows.find("recall", class)
			figures = append(figures, figure{join("recall", class), fixed(row.Value, 4)})
		}
	}
	for _, name := range overallMetrics {
		if row, ok := rows.find(name, ""); ok {
			figures = append(figures, figure{name, fixed(row.Value, 4)})
		}
	}
	return figures, err
}

func count(row metricRow) string {
	if row.Value == nil {
		return "-"
	}
	return humanize.Commaf(*row.Value)
}

func join(metric, class string) string {
	if class == "" {
		return metric
	}
	return metric + "(" + class + ")"
}
