package ops

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// LargeFloats allocates a buffer that lives as long as a job and is swept at every step. It asks
// for huge pages, which spare a large network most of its page faults and TLB misses.
func LargeFloats(count int) []float32 {
	const hugePage = 2 << 20
	floats := make([]float32, count)
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(floats))), 4*count)
	if start := int(-uintptr(unsafe.Pointer(unsafe.SliceData(bytes))) % hugePage); start+hugePage <= len(bytes) {
		// The advice changes only speed, so a kernel may refuse it.
		_ = unix.Madvise(bytes[start:][:(len(bytes)-start)/hugePage*hugePage], unix.MADV_HUGEPAGE)
	}
	return floats
}
