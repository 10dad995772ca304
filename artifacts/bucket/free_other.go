//go:build !linux && !darwin

package bucket

// Free returns the bytes that can still be written, which only Linux and macOS are asked for.
func (d *Disk) Free() (bytes uint64, known bool) { return 0, false }
