package artifacts

import (
	"context"

	"github.com/sieveline/sieveline/artifacts/bucket"
)

// Free returns the room that is left for the store, if it is on a disk that says.
func (s *Store) Free() (bytes uint64, bounded bool) {
	if disk, ok := s.bucket.(*bucket.Disk); ok {
		return disk.Free()
	}
	return 0, false
}

// Stored returns the bytes that attempts at an artifact have written so far.
func (s *Store) Stored(ctx context.Context, ref Ref) (bytes int64, err error) {
	present, err := s.inventory(ctx, ref)
	for _, size := range present {
		bytes += size
	}
	return bytes, err
}
