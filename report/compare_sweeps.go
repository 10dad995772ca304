package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/sieveline/sieveline/report/chart"
)

// sweeps plots the metrics against each param. If the other params have few settings, each is a line.
func (f family) sweeps() (figures []*figure) {
	params := slices.SortedStableFunc(slices.Values(f.params), func(a, b string) int { return len(f.byValueOf(b)) - len(f.byValueOf(a)) })
	for _, param := range where(params, f.spans) {
		lines := f.scenarios("", where(f.params, func(other string) bool { return other != param }))
		if len(lines) > 1 && len(lines) <= chart.Styles {
			return f.sweepByLines(param, lines)
		}
	}
	for _, param := range params {
		if !f.spans(param) {
			figures = append(figures, listed(f.scenarios("", []string{param}), line("by", param, f.aside()))...)
			continue
		}
		for _, p := range panelsFor(f.trials) {
			var all []chart.Series
			for _, stick := range p.sticks {
				all = append(all, f.along(param, f.trials, stick))
			}
			figures = append(figures, f.sweep(param, p.axis, all, f.seeded || len(params) > 1)...)
		}
	}
	return figures
}

func (f family) sweepByLines(param string, lines []scenario) (figures []*figure) {
	for _, p := range panelsFor(f.trials) {
		for _, stick := range where(p.sticks, func(s yardstick) bool { return !s.reference }) {
			var all []chart.Series
			for i, l := range lines {
				all = append(all, f.along(param, l.trials, yardstick{name: l.name, style: chart.Style(i), of: stick.of}))
			}
			figures = append(figures, f.sweep(param, chart.Axis{Label: stick.alone, Log: p.axis.Log, Include: p.axis.Include}, all, f.seeded)...)
		}
	}
	return figures
}

// originOf returns the least value of an integer param whose values lie so close together, for
// their size, that floats and ticks could not tell them apart. For any other param it is 0.
func (f family) originOf(param string) uint64 {
	least, most := uint64(math.MaxUint64), uint64(0)
	for _, t := range f.trials {
		value, err := strconv.ParseUint(t.param(param), 10, 64)
		if err != nil {
			return 0
		}
		least, most = min(least, value), max(most, value)
	}
	if least/100 <= most-least {
		return 0
	}
	return least
}

func (f family) along(param string, trials []*trial, stick yardstick) chart.Series {
	origin := f.originOf(param)
	series := chart.Series{Name: stick.name, Mark: chart.Joined, Style: stick.style}
	if stick.reference {
		series.Mark = chart.Guide
	}
	for _, same := range (family{trials: trials}).byValueOf(param) {
		x, _ := strconv.ParseFloat(same[0].param(param), 64)
		if exact, _ := strconv.ParseUint(same[0].param(param), 10, 64); origin > 0 {
			x = float64(exact - origin)
		}
		series.Points = append(series.Points, at(x, stick.over(same)))
	}
	slices.SortFunc(series.Points, func(a, b chart.Point) int { return cmp.Compare(a.X, b.X) })
	series.Points = spaced(series.Points, mostAlongAxis)
	return series
}

func (f family) sweep(param string, y chart.Axis, all []chart.Series, pooled bool) []*figure {
	points, caption := all[0].Points, spreadNote(pooled)
	x := chart.Axis{Label: param, Log: points[len(points)-1].X >= 50*points[0].X}
	if origin := f.originOf(param); origin > 0 {
		x.Label += grouped(fmt.Sprint(" − ", origin))
	}
	x.Whole = !slices.ContainsFunc(points, func(p chart.Point) bool { return p.X != float64(int64(p.X)) })
	if values := len(f.byValueOf(param)); values > mostAlongAxis {
		caption += fmt.Sprintf(" %d of the %d values are drawn.", mostAlongAxis, values)
	}
	return plotted(capitalised(line(y.Label, "against", param, f.aside())), caption, chart.Chart{X: x, Y: y, Series: all})
}

func (f family) aside() string {
	if f.name() == "" {
		return ""
	}
	return "(" + f.name() + ")"
}
