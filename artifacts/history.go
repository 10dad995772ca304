package artifacts

import (
	"context"
	"fmt"
	"path"
	"strings"
	"time"
)

// Run reads a run's record. The error is fs.ErrNotExist if there is none.
func (s *Store) Run(ctx context.Context, name, id string) (*Run, error) {
	key := path.Join(runFolder(name, id), recordName)
	data, err := s.bucket.Read(ctx, key)
	if err != nil {
		return nil, err
	}
	run := new(Run)
	if err := unseal(data, run); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", s.Path(key), err)
	}
	return run, nil
}

func isRunID(id string) bool {
	_, ok := runStart(id)
	return ok
}

// runStart returns the time that a run ID was made from.
func runStart(id string) (time.Time, bool) {
	stamp, suffix, _ := strings.Cut(id, "-")
	started, err := time.Parse(runIDLayout, stamp)
	return started, err == nil && len(suffix) == 6
}
