package artifacts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
)

// A lostRun is a tag, or latest, that leads to no record.
type lostRun struct{ name, tag, id string }

func (l lostRun) problem() Problem {
	if l.tag == latestFolder {
		return Problem{Path: path.Join(latestFolder, l.name), Cause: fmt.Sprintf(
			"the record of its run %s is missing: restore that, or give it up with pipeline verify --repair", l.id)}
	}
	return Problem{Path: tagKey(l.name, l.tag), Cause: fmt.Sprintf(
		"the record of its run %s is missing: restore that, or give it up with pipeline tag %s --delete --name %q", l.id, l.tag, l.name)}
}

// lostRuns reads a name again before it reports it, since it may have moved on and left its run to gc.
func (s *Store) lostRuns(ctx context.Context, name string) (lost []lostRun, err error) {
	ids, err := s.Tags(ctx, name)
	if err != nil {
		return nil, err
	}
	if ids[latestFolder], err = s.LatestID(ctx, name); err != nil {
		return nil, err
	}
	for _, tag := range slices.Sorted(maps.Keys(ids)) {
		if ids[tag] == "" {
			continue
		}
		again := ""
		found, err := s.hasRecord(ctx, name, ids[tag])
		switch {
		case found || err != nil:
		case tag == latestFolder:
			again, err = s.LatestID(ctx, name)
		default:
			again, err = s.tagged(ctx, name, tag)
		}
		if err != nil {
			return nil, err
		}
		if again == ids[tag] {
			lost = append(lost, lostRun{name, tag, again})
		}
	}
	return lost, nil
}

func (s *Store) hasRecord(ctx context.Context, name, id string) (bool, error) {
	return s.has(ctx, path.Join(runFolder(name, id), recordName))
}

func (s *Store) has(ctx context.Context, key string) (bool, error) {
	_, err := s.bucket.Stat(ctx, key)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// dropLatest forgets a latest run that is lost. Refresh of the remaining runs then sets latest anew.
func (s *Store) dropLatest(ctx context.Context, name, id string) error {
	if err := s.bucket.Delete(ctx, headKey(name, id, Complete)); err != nil {
		return err
	}
	return s.bucket.Delete(ctx, path.Join(latestFolder, name))
}
