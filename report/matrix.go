package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
)

// A family is the trials of one stage in one entry of the matrix.
type family struct {
	trials []*trial
	// params lists those that vary within the family, but for the ones that are seeds.
	params []string
	seeded bool
}

func families(trials []*trial) (all []family) {
	for _, members := range groupBy(trials, func(t *trial) [2]string { return [2]string{t.label(), t.name()} }) {
		f := family{trials: members}
		for _, param := range slices.Sorted(maps.Keys(members[0].named.inCase().Params)) {
			switch {
			case len(f.byValueOf(param)) == 1:
			case !slices.ContainsFunc(members, func(t *trial) bool { return !t.isSeed(param) }):
				f.seeded = true
			default:
				f.params = append(f.params, param)
			}
		}
		all = append(all, f)
	}
	return all
}

func (t *trial) param(name string) string { return plain(t.named.inCase().Params[name]) }

// plain writes a JSON value on one line, and a string without its quotes.
func plain(raw json.RawMessage) string {
	if text, err := decoded[string](raw); err == nil && string(raw) != "null" {
		return text
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, raw)
	return compact.String()
}

// isSeed reports whether a param, whatever its name, has the value of the seed of the model or its data.
func (t *trial) isSeed(param string) bool {
	for o := t.byKind["train"]; o != nil; o = o.input() {
		if seed := o.settings().Seed; seed != nil && strconv.FormatUint(*seed, 10) == t.param(param) {
			return true
		}
	}
	return false
}

func (t *trial) assignments(names []string) string {
	return assignments(t.named.inCase().Params, names)
}

// assignments spells the values of some params.
func assignments(params map[string]json.RawMessage, names []string) (text string) {
	for _, name := range names {
		text = line(text, name+"="+plain(params[name]))
	}
	return text
}

func (f family) byValueOf(param string) [][]*trial {
	return groupBy(f.trials, func(t *trial) string { return t.param(param) })
}

// spans reports whether a param takes enough values, all of them numbers, to be an axis.
func (f family) spans(param string) bool {
	values := f.byValueOf(param)
	return len(values) > 2 && !slices.ContainsFunc(values, func(trials []*trial) bool {
		_, err := strconv.ParseFloat(trials[0].param(param), 64)
		return err != nil
	})
}

// name is what the titles of the family's trials have in common.
func (f family) name() string {
	t := f.trials[0]
	if t.title == t.named.caseTitle() {
		return t.label()
	}
	return line(t.label(), t.name())
}

// A scenario is trials that are drawn as one point, since they differ only in what is not shown.
type scenario struct {
	name   string
	trials []*trial
}

// scenarios splits a family by some of its params.
func (f family) scenarios(prefix string, params []string) (all []scenario) {
	for _, trials := range groupBy(f.trials, func(t *trial) string { return t.assignments(params) }) {
		all = append(all, scenario{abbreviated(cmp.Or(line(prefix, trials[0].assignments(params)), trials[0].title)), trials})
	}
	return all
}
