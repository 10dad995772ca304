// Package property runs property tests on the same inputs every time.
package property

import (
	"flag"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

// rapid takes its seed only from a flag, at whose default of 0 it draws a random one.
var seed = sync.OnceValue(func() error {
	if value := flag.Lookup("rapid.seed").Value; value.String() == "0" {
		return value.Set("1")
	}
	return nil
})

// Check is rapid.Check with a fixed seed. -rapid.seed or RAPID_SEED chooses another.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if err := seed(); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property) //nolint:forbidigo // the one place that may call it
}
