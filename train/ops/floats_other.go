//go:build !linux

package ops

// LargeFloats allocates a buffer that lives as long as a job and is swept at every step.
func LargeFloats(count int) []float32 {
	return make([]float32, count)
}
