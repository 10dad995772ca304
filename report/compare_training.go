package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sieveline/sieveline/report/chart"
)

// overlays draws the training curves of each family together, and those of lone trials a few to a figure.
func overlays(all []family) (figures []*figure) {
	modelOf := func(t *trial) any { return t.byKind["train"].ref() }
	var lone []*trial
	for _, f := range all {
		trials := distinctBy(where(f.trials, func(t *trial) bool { return t.byKind["train"] != nil }), modelOf)
		if len(trials) < 2 {
			lone = append(lone, trials...)
		} else if len(figures) < mostOverlays {
			figures = append(figures, overlay(trials, &f)...)
		}
	}
	if lone = first(distinctBy(lone, modelOf), 3*chart.Styles); len(lone) > 1 {
		count := (len(lone) + chart.Styles - 1) / chart.Styles
		for trials := range slices.Chunk(lone, (len(lone)+count-1)/count) {
			figures = append(figures, overlay(trials, nil)...)
		}
	}
	return figures
}

// overlay draws a family's trials, or trials of no one family.
func overlay(trials []*trial, f *family) []*figure {
	var shared, aside string
	if f != nil {
		shared, aside = trials[0].label(), f.aside()
	}
	c, value, caption := chart.Chart{X: stepAxis, Y: chart.Axis{Label: "accuracy"}}, accuracyOf, "Measured on the monitored rows."
	switch {
	case slices.ContainsFunc(trials, func(t *trial) bool { return t.byKind["train"].settings().Monitor.Rows == "" }):
		c.Y, value, caption = chart.Axis{Label: "loss", Log: true}, lossOf, "The training loss of each model, under its own class weights."
	case judgedByRecall(trials):
		c.Y.Label, value, caption = "mean recall", meanRecallOf, "The mean of the two classes' recalls on the monitored rows. A constant answer gives 0.5."
	}
	if len(trials) > chart.Styles {
		caption += fmt.Sprintf(" %d of the %d models are drawn.", chart.Styles, len(trials))
		trials = spaced(trials, chart.Styles)
	}
	perEpoch := differInEpochLength(trials)
	for i, t := range trials {
		training := t.byKind["train"]
		series := curve(training, abbreviated(line(strings.TrimPrefix(t.title, shared))), chart.Style(i), value)
		if series.Mark = chart.Line; perEpoch {
			c.X = chart.Axis{Label: "epoch", Include: []float64{0}}
			for k := range series.Points {
				series.Points[k].X *= float64(training.settings().Epochs) / float64(training.model().Steps)
			}
		}
		c.Series = append(c.Series, series)
	}
	return plotted(capitalised(line(c.Y.Label, "during training", aside)), caption, c)
}

// differInEpochLength reports whether the trials take the same epochs in very different numbers of
// steps, as under resampling.
func differInEpochLength(trials []*trial) bool {
	var epochs, steps []int64
	for _, t := range trials {
		epochs, steps = append(epochs, t.byKind["train"].settings().Epochs), append(steps, t.descriptor().Model.Steps)
	}
	return epochs[0] > 0 && slices.Min(epochs) == slices.Max(epochs) && slices.Max(steps) > 2*slices.Min(steps)
}
