package property

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestInputsRepeat(t *testing.T) {
	var draws [2][]uint64
	for i := range draws {
		Check(t, func(t *rapid.T) { draws[i] = append(draws[i], rapid.Uint64().Draw(t, "n")) })
	}
	if len(draws[0]) == 0 || !slices.Equal(draws[0], draws[1]) {
		t.Errorf("drew %v, then %v", draws[0], draws[1])
	}
}
