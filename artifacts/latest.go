package artifacts

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"github.com/sieveline/sieveline/artifacts/bucket"
)

// Latest returns a pipeline's newest complete run, or nil if it has none or its record is lost.
func (s *Store) Latest(ctx context.Context, name string) (*Run, error) {
	id, err := s.LatestID(ctx, name)
	if err != nil {
		return nil, err
	}
	return s.runIfReadable(ctx, name, id)
}

// Newest is Latest for runs of any status.
func (s *Store) Newest(ctx context.Context, name string) (*Run, error) {
	h, err := s.heads(ctx, name)
	if err != nil {
		return nil, err
	}
	return s.runIfReadable(ctx, name, h.newest)
}

func (s *Store) runIfReadable(ctx context.Context, name, id string) (*Run, error) {
	if id == "" {
		return nil, nil
	}
	run, err := s.Run(ctx, name, id)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errBrokenSeal) {
		return nil, nil
	}
	return run, err
}

// heads are empty files named <run id>.<status>. Each run adds its own and removes those that no
// longer matter, so the newest runs are found without a lock and without listing the history.
type heads struct {
	newest, newestComplete string
	superseded             []string
}

func headKey(name, id, status string) string { return path.Join(headsFolder, name, id+"."+status) }

func (s *Store) heads(ctx context.Context, name string) (h heads, err error) {
	folder := path.Join(headsFolder, name)
	files, err := s.bucket.Names(ctx, folder)
	ids := map[string]string{}
	for _, file := range files {
		status := path.Ext(file)
		if id := strings.TrimSuffix(file, status); isRunID(id) {
			ids[file], h.newest = id, max(h.newest, id)
			if status == "."+Complete {
				h.newestComplete = max(h.newestComplete, id)
			}
		}
	}
	for file, id := range ids {
		if id != h.newest && id != h.newestComplete {
			h.superseded = append(h.superseded, path.Join(folder, file))
		}
	}
	return h, err
}

// advance enters a saved run among the heads, and points latest at the newest complete one. It
// looks again after each move, so of several runs that end together the last to move it is right.
func (s *Store) advance(ctx context.Context, run *Run) error {
	if err := s.bucket.Put(ctx, headKey(run.Name, run.ID, run.Status), nil); err != nil {
		return err
	}
	for pointed := ""; ; {
		h, err := s.heads(ctx, run.Name)
		if err != nil {
			return err
		}
		if run.Status != Complete || h.newestComplete <= pointed {
			return s.deleteAll(ctx, h.superseded)
		}
		pointed = h.newestComplete
		if err := s.setLatest(ctx, run.Name, pointed); err != nil {
			return err
		}
	}
}

func (s *Store) setLatest(ctx context.Context, name, id string) error {
	key := path.Join(latestFolder, name)
	if disk, ok := s.bucket.(*bucket.Disk); ok {
		return disk.Link(key, runFolder(name, id))
	}
	return s.bucket.Put(ctx, key, []byte(runFolder(name, id)+"\n"))
}

// LatestID returns the ID of the latest run, or "" if the pipeline has no complete run.
func (s *Store) LatestID(ctx context.Context, name string) (string, error) {
	if id, err := s.pointedAt(ctx, name); id != "" || err != nil {
		return id, err
	}
	h, err := s.heads(ctx, name)
	return h.newestComplete, err
}

// pointedAt returns the ID that latest holds, or "" if it holds none. It is no link in a store
// that was copied from S3, or by a tool that drops or follows links.
func (s *Store) pointedAt(ctx context.Context, name string) (id string, err error) {
	key := path.Join(latestFolder, name)
	var target string
	if disk, ok := s.bucket.(*bucket.Disk); ok {
		target, err = disk.Follow(key)
	} else {
		var data []byte
		data, err = s.bucket.Read(ctx, key)
		target = strings.TrimSpace(string(data))
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.EINVAL) || err == nil && !isRunID(path.Base(target)) {
		return "", nil
	}
	return path.Base(target), err
}
