package cpu

import (
	"testing"

	"github.com/sieveline/sieveline/train/kernels"
	"github.com/sieveline/sieveline/train/ops/opstest"
)

// Sequences long enough to reach the limit would take the references too long.
func TestConformanceWithoutKeptProbabilities(t *testing.T) {
	backend := New(kernels.Supported()[0])
	backend.keptScores = 0
	opstest.Run(t, backend)
}
