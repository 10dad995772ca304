package run

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/klauspost/cpuid/v2"
)

// hardware describes this machine for a run's record. Not every processor tells its name.
func hardware() string {
	machine := fmt.Sprintf("%s, %s, %s/%s", cpuid.CPU.BrandName, english.Plural(runtime.NumCPU(), "logical core", ""), runtime.GOOS, runtime.GOARCH)
	return strings.TrimPrefix(machine, ", ")
}
