package stages

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// A Mistake is an error that the user can mend and that no retry will.
type Mistake struct {
	// Setting is the path of the setting at fault, such as "optimizer.rate", if there is one.
	Setting string
	Cause   string
	Hint    string
}

// Blame makes a mistake in a setting.
func Blame(setting, format string, args ...any) *Mistake {
	return &Mistake{Setting: setting, Cause: fmt.Sprintf(format, args...)}
}

// Advise adds what to do about the mistake.
func (m *Mistake) Advise(format string, args ...any) *Mistake {
	m.Hint = fmt.Sprintf(format, args...)
	return m
}

// Suggest advises the valid name nearest to the given one, or lists them if none is near.
func (m *Mistake) Suggest(given string, valid []string) *Mistake {
	const longestName, longestList = 100, 24
	nearest, distance := "", min(len(given), len(given)/3+2)
	if len(given) <= longestName {
		for _, name := range valid {
			if d := levenshtein.ComputeDistance(strings.ToLower(given), strings.ToLower(name)); d < distance {
				nearest, distance = name, d
			}
		}
	}
	switch {
	case nearest != "":
		return m.Advise("did you mean %q?", nearest)
	case len(valid) == 0:
		return m
	case len(valid) > longestList:
		valid = append(valid[:longestList:longestList], "…")
	}
	return m.Advise("choose from %s", strings.Join(valid, ", "))
}

func (m *Mistake) Error() string {
	if m.Setting == "" {
		return m.Cause
	}
	return m.Setting + ": " + m.Cause
}
