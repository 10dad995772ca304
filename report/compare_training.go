package report

import (
	"cmp"
	"slices"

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
			figures = append(figures, overlay(spaced(trials, chart.Styles), f.aside())...)
		}
	}
	if lone = first(distinctBy(lone, modelOf), 3*chart.Styles); len(lone) > 1 {
		count := (len(lone) + chart.Styles - 1) / chart.Styles
		for trials := range slices.Chunk(lone, (len(lone)+count-1)/count) {
			figures = append(figures, overlay(trials, "")...)
		}
	}
	return figures
}

func overlay(trials []*trial, aside string) []*figure {
	c, value, caption := chart.Chart{X: stepAxis, Y: chart.Axis{Label: "accuracy"}}, historyRow.accuracy, "Measured on the monitored rows."
	switch {
	case slices.ContainsFunc(trials, func(t *trial) bool { return t.byKind["train"].settings().Monitor.Rows == "" }):
		c.Y, value, caption = chart.Axis{Label: "loss", Log: true}, historyRow.loss, "The training loss of each model, under its own class weights."
	case judgedByRecall(trials):
		c.Y.Label, value, caption = "mean recall", historyRow.meanRecall, "The mean of the two classes' recalls on the monitored rows. A constant answer gives 0.5."
	}
	// Epochs of different lengths, as under resampling, are comparable only as epochs.
	epochs := groupBy(trials, func(t *trial) int64 { return t.byKind["train"].settings().Epochs })
	lengths := slices.SortedFunc(slices.Values(trials), func(a, b *trial) int { return cmp.Compare(a.descriptor().Model.Steps, b.descriptor().Model.Steps) })
	perEpoch := len(epochs) == 1 && trials[0].byKind["train"].settings().Epochs > 0 &&
		lengths[len(lengths)-1].descriptor().Model.Steps > 2*lengths[0].descriptor().Model.Steps
	for i, t := range trials {
		training := t.byKind["train"]
		series := curve(training, t.title, chart.Style(i), value)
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
