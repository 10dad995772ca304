//go:build !unix

package kernels

import "testing"

func fenced(_ *testing.T, n int) []float32 { return make([]float32, n) }
