package chart

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
)

// apply sets up a plot's axis to cover some values.
func (a Axis) apply(axis *plot.Axis, values []float64) {
	axis.Label.Text, axis.Label.Padding, axis.Padding = shorten(a.Label, 300), 5, 4
	axis.Label.TextStyle.Font, axis.Tick.Label.Font = typeface, typeface
	axis.Label.TextStyle.Color, axis.Tick.Label.Color = looks[Ink].colour, looks[Ink].colour
	axis.LineStyle, axis.Tick.LineStyle, axis.Tick.Length = rule, rule, 4

	values = slices.Concat(values, a.Include)
	low, high := slices.Min(values), slices.Max(values)
	switch {
	case a.Names != nil:
		axis.Min, axis.Max = -0.5, float64(len(a.Names))-0.5
		ticks := make(plot.ConstantTicks, len(a.Names))
		for i, name := range a.Names {
			ticks[i] = plot.Tick{Value: float64(i), Label: name}
		}
		axis.Tick.Marker = ticks
	case a.Ticks != nil:
		axis.Min, axis.Max = a.margins(low, high)
		var ticks plot.ConstantTicks
		for _, value := range a.Ticks {
			ticks = append(ticks, plot.Tick{Value: value, Label: tickLabel(value, 1, value)})
		}
		axis.Tick.Marker = ticks
	case a.Log && low > 0 && high >= 10*low:
		axis.Min, axis.Max, axis.Scale = low/1.1, high*1.1, plot.LogScale{}
		axis.Tick.Marker = logTicks(axis.Min, axis.Max)
	default:
		axis.Min, axis.Max = a.margins(low, high)
		axis.Tick.Marker = evenTicks(axis.Min, axis.Max, a.Whole)
	}
}

// margins leaves room around the data, except at an end that the axis was told to include.
func (a Axis) margins(low, high float64) (float64, float64) {
	// Values that differ only by rounding are drawn as the constant that they are.
	if least := max(math.Abs(low)*1e-3, 1e-9); high-low < least {
		room := max(10*least, 0.01)
		if a.Whole {
			room = max(room, 1)
		}
		return low - room, high + room
	}
	room := (high - low) / 25
	if !slices.Contains(a.Include, low) {
		low -= room
	}
	if !slices.Contains(a.Include, high) {
		high += room
	}
	return low, high
}

// evenTicks steps by 1, 2 or 5 times a power of ten. The library's own ticks are too few, and
// are written as 2e+06.
func evenTicks(low, high float64, whole bool) (ticks plot.ConstantTicks) {
	const most = 7
	rough := (high - low) / most
	if whole {
		rough = max(rough, 1)
	}
	power := math.Pow(10, math.Floor(math.Log10(rough)))
	step := 10 * power
	for _, factor := range []float64{5, 2, 1} {
		if factor*power >= rough {
			step = factor * power
		}
	}
	for i := math.Ceil(low/step - 1e-9); i <= high/step+1e-9; i++ {
		ticks = append(ticks, plot.Tick{Value: min(max(i*step, low), high), Label: tickLabel(i*step, step, max(-low, high))})
	}
	return ticks
}

func logTicks(low, high float64) (ticks plot.ConstantTicks) {
	factors, decades := []float64{1}, math.Log10(high/low)
	if decades < 1.8 || decades < 2.5 && low > 0.01 {
		factors = []float64{1, 2, 5}
	}
	for exponent := math.Floor(math.Log10(low)); exponent <= math.Log10(high); exponent += math.Ceil(decades / 7) {
		for _, factor := range factors {
			if value := factor * math.Pow(10, exponent); low <= value && value <= high {
				ticks = append(ticks, plot.Tick{Value: value, Label: tickLabel(value, value, value)})
			}
		}
	}
	return ticks
}

// tickLabel writes a multiple of step, in the unit that suits the greatest value of its axis.
func tickLabel(value, step, greatest float64) string {
	unit, suffix := 1.0, ""
	switch {
	case value == 0:
		return "0"
	case greatest >= 1e9 || greatest < 1e-3:
		return strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e−", "-", "−").Replace(strconv.FormatFloat(value, 'g', 5, 64))
	case greatest >= 1e6:
		unit, suffix = 1e6, "M"
	case greatest >= 1e4:
		unit, suffix = 1e3, "k"
	}
	decimals := max(0, -int(math.Floor(math.Log10(step/unit)+1e-9)))
	return strings.Replace(strconv.FormatFloat(value/unit, 'f', decimals, 64), "-", "−", 1) + suffix
}

// shorten puts text on one line, and cuts out its middle if it is wider than given.
func shorten(text string, width vg.Length) string {
	const mostLetters = 200
	letters, style := []rune(strings.Join(strings.Fields(text), " ")), lettering()
	if len(letters) <= mostLetters && style.Width(string(letters)) <= width {
		return string(letters)
	}
	for half := min(len(letters), mostLetters) / 2; ; half-- {
		if cut := string(letters[:half]) + "…" + string(letters[len(letters)-half:]); half == 0 || style.Width(cut) <= width {
			return cut
		}
	}
}

// fold breaks the name of a row into two lines if one is too narrow.
func fold(name string) string {
	const width = 135
	words, style := strings.Fields(name), lettering()
	first := min(1, len(words))
	for first < len(words) && style.Width(strings.Join(words[:first+1], " ")) <= width {
		first++
	}
	return strings.TrimSpace(shorten(strings.Join(words[:first], " "), width) + "\n" + shorten(strings.Join(words[first:], " "), width))
}
