package report

import (
	"math"
	"slices"

	"github.com/sieveline/sieveline/report/chart"
)

type historyRow struct {
	Step           int64    `parquet:"step"`
	Loss           float64  `parquet:"loss"`
	Accuracy       *float64 `parquet:"accuracy"`
	LogLoss        *float64 `parquet:"log_loss"`
	PositiveRecall *float64 `parquet:"positive_recall"`
	NegativeRecall *float64 `parquet:"negative_recall"`
	HoldoutLoss    *float64 `parquet:"holdout_loss"`
}

func (row historyRow) loss() float64 { return row.Loss }

func (row historyRow) accuracy() float64 { return orNaN(row.Accuracy) }

func (row historyRow) meanRecall() float64 {
	return (orNaN(row.PositiveRecall) + orNaN(row.NegativeRecall)) / 2
}

// curve returns a value of the history against the step, wherever it was measured.
func curve(o *output, name string, style chart.Style, value func(historyRow) float64) chart.Series {
	const mostPoints, fewPoints = 250, 25
	history := remembered(o, func() ([]historyRow, error) {
		return slices.Concat(sampleOf[historyRow](o, "history", 0, math.MaxInt64)...), nil
	})
	series := chart.Series{Name: name, Style: style}
	for _, row := range spaced(where(history, func(row historyRow) bool { return !math.IsNaN(value(row)) }), mostPoints) {
		series.Add(float64(row.Step), value(row))
	}
	if len(series.Points) <= fewPoints {
		series.Mark = chart.Joined
	}
	return series
}

var stepAxis = chart.Axis{Label: "step", Whole: true, Include: []float64{0}}

func trainFigures(o *output) []*figure {
	m := o.model()
	loss := chart.Chart{X: stepAxis, Y: chart.Axis{Label: "loss", Log: true}, Series: []chart.Series{
		curve(o, "training", 0, historyRow.loss),
		curve(o, "held out for early stopping", 2, func(row historyRow) float64 { return orNaN(row.HoldoutLoss) }),
	}}
	caption := "The mean loss since the previous point, under the class weights."
	if len(m.Weights) == 0 { // else the two losses are on different scales
		caption = "The training loss is the mean since the previous point."
		loss.Series = append(loss.Series, curve(o, "monitored rows", 1, func(row historyRow) float64 { return orNaN(row.LogLoss) }))
	}

	measured := chart.Chart{X: stepAxis, Y: chart.Axis{Label: m.accuracyName()}, Series: []chart.Series{curve(o, "", 0, historyRow.accuracy)}}
	if m.judgedByRecall() {
		measured.Y, measured.Series = unitAxis("recall"), []chart.Series{
			curve(o, m.className(m.Classes[0]), 0, func(row historyRow) float64 { return orNaN(row.NegativeRecall) }),
			curve(o, m.className(m.Classes[1]), 1, func(row historyRow) float64 { return orNaN(row.PositiveRecall) }),
		}
	}
	monitored := "Measured on " + o.input().integers(o.settings().Monitor.Rows) + ". These rows never steer training."
	if measured.Empty() {
		caption += " With a monitor, the stage would also record its " + measured.Y.Label + "."
	}
	return append(plotted("Loss", caption, loss), plotted(capitalised(measured.Y.Label)+" during training", monitored, measured)...)
}
