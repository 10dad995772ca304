package heap

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

func preferHugePages(bytes []byte) {
	const hugePage = 2 << 20
	if start := int(-uintptr(unsafe.Pointer(unsafe.SliceData(bytes))) % hugePage); start+hugePage <= len(bytes) {
		// The advice changes only speed, so a kernel may refuse it.
		_ = unix.Madvise(bytes[start:][:(len(bytes)-start)/hugePage*hugePage], unix.MADV_HUGEPAGE)
	}
}
