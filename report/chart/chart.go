// Package chart draws the plots of a report with gonum/plot, in one style, as SVG or PDF.
package chart

import (
	"math"
	"slices"
)

// A Chart is some series on two axes.
type Chart struct {
	X, Y   Axis
	Series []Series
}

// An Axis covers the data, and whatever else it is told to include.
type Axis struct {
	Label   string
	Include []float64
	// Log asks for a logarithmic scale, which is used if all the values are positive.
	Log bool
	// Whole keeps the ticks to integers.
	Whole bool
	// Ticks lists the integers to mark, in place of round numbers.
	Ticks []float64
	// Names makes the axis a list, in which the value i stands for Names[i]. As Y it reads downwards.
	Names []string
}

// A Mark is a way to draw a series.
type Mark int

// The marks. All but Bars and Guide show the intervals of their points.
const (
	Line   Mark = iota // with intervals as a band
	Dots               // with intervals as whiskers
	Joined             // dots on a line
	Bars               // from zero, one unit wide
	Guide              // a thin dashed line, to compare with
)

// A Series is points that are drawn alike. One with a name is in the legend.
type Series struct {
	Name   string
	Mark   Mark
	Style  Style
	Points []Point
}

// A Point has an interval if Low < High. The interval is of Y, or of X in a chart whose Y is a list.
type Point struct {
	X, Y, Low, High float64
}

// Add appends a point that has no interval.
func (s *Series) Add(x, y float64) {
	s.Points = append(s.Points, Point{X: x, Y: y})
}

// Empty reports whether the chart has nothing to draw.
func (c Chart) Empty() bool {
	return len(c.drawable()) == 0
}

// drawable returns the series without their undefined points, and without those that have no other.
func (c Chart) drawable() (all []Series) {
	for _, s := range c.Series {
		s.Points = slices.DeleteFunc(slices.Clone(s.Points), func(p Point) bool { return !finite(p.X + p.Y) })
		for i, p := range s.Points {
			if !finite(p.Low+p.High) || p.Low >= p.High {
				s.Points[i].Low, s.Points[i].High = 0, 0
			}
		}
		if len(s.Points) > 0 {
			all = append(all, s)
		}
	}
	return all
}

func finite(value float64) bool {
	return !math.IsNaN(value) && !math.IsInf(value, 0)
}

func (c Chart) listsRows() bool { return c.Y.Names != nil }
