//go:build linux || darwin

package bucket

import (
	"path/filepath"
	"syscall"
)

// Free returns the bytes that can still be written, if the file system says.
func (d *Disk) Free() (bytes uint64, known bool) {
	var stat syscall.Statfs_t
	for folder := d.root; syscall.Statfs(folder, &stat) != nil; folder = filepath.Dir(folder) {
		if folder == filepath.Dir(folder) {
			return 0, false
		}
	}
	// Some file systems in user space report no blocks at all.
	return stat.Bavail * uint64(stat.Bsize), stat.Blocks > 0
}
