package cpu_test

import (
	"testing"

	"github.com/sieveline/sieveline/train/cpu"
	"github.com/sieveline/sieveline/train/kernels"
	"github.com/sieveline/sieveline/train/ops/opstest"
)

func TestConformance(t *testing.T) {
	for _, level := range kernels.Supported() {
		t.Run(level.String(), func(t *testing.T) { opstest.Run(t, cpu.New(level)) })
	}
}
