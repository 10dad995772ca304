//go:build gpu

package driver

// #include <cuda.h>
import "C"

import (
	"unsafe"

	"github.com/dustin/go-humanize"
	"gorgonia.org/cu"
)

// Address is a place in memory as kernels see it.
type Address = uint64

// Allocate returns memory on the card, which is not cleared.
func (s *Stream) Allocate(bytes int) Address {
	var p cu.DevicePtr
	s.create("allocating "+humanize.IBytes(uint64(bytes)), func() (err error) {
		p, err = cu.MemAlloc(int64(max(bytes, 4)))
		return err
	}, func() error { return cu.MemFree(p) })
	return Address(p)
}

// Pin returns zeroed memory of the host, which graphs can copy and kernels can reach at the given address.
// It is valid until Close. After an error it is ordinary memory.
func Pin[T any](s *Stream, count int) ([]T, Address) {
	var p unsafe.Pointer
	var address C.CUdeviceptr
	bytes := count * int(unsafe.Sizeof(*new(T)))
	s.create("pinning "+humanize.IBytes(uint64(bytes))+" of the host's", func() error {
		return failure(C.cuMemHostAlloc(&p, C.size_t(bytes), C.CU_MEMHOSTALLOC_DEVICEMAP))
	}, func() error { return cu.MemFreeHost(p) })
	if s.do("mapping memory", func() error { return failure(C.cuMemHostGetDevicePointer(&address, p, 0)) }); s.err != nil {
		return make([]T, count), 0
	}
	values := unsafe.Slice((*T)(p), count)
	clear(values)
	return values, Address(address)
}

// Zero queues the clearing of so many 32-bit words.
func (s *Stream) Zero(at Address, words int) {
	s.do("clearing memory", func() error { return cu.MemsetD32Async(cu.DevicePtr(at), 0, int64(words), s.handle) })
}

// Upload queues a copy to the card. The values must stay as they are until the stream has been waited for.
func Upload[T any](s *Stream, to Address, values []T) {
	if len(values) > 0 {
		s.do("copying to it", func() error {
			return cu.MemcpyHtoDAsync(cu.DevicePtr(to), unsafe.Pointer(&values[0]), size(values), s.handle)
		})
	}
}

// Download queues a copy from the card.
func Download[T any](s *Stream, values []T, from Address) {
	if len(values) > 0 {
		s.do("copying from it", func() error {
			return cu.MemcpyDtoHAsync(unsafe.Pointer(&values[0]), cu.DevicePtr(from), size(values), s.handle)
		})
	}
}

// Constant returns a copy of some values on the card, or 0 if there are none.
func Constant[T any](s *Stream, values []T) Address {
	if len(values) == 0 {
		return 0
	}
	address := s.Allocate(int(size(values)))
	Upload(s, address, values)
	_ = s.Wait() // The stream keeps the error.
	return address
}

func size[T any](values []T) int64 { return int64(len(values)) * int64(unsafe.Sizeof(values[0])) }
