package artifacts

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"

	"github.com/sieveline/sieveline/artifacts/bucket"
)

// Refresh remakes what follows from a saved run's record, if that was lost or the store has moved:
// its views.sql, its links, and latest. The error is fs.ErrNotExist if one of run.Files is lost.
func (s *Store) Refresh(ctx context.Context, run *Run) error {
	for _, step := range []func(context.Context, *Run) error{s.refreshViews, s.refreshLinks, s.refreshLatest} {
		if err := step(ctx, run); err != nil {
			return err
		}
	}
	return each(ctx, run.Files, func(ctx context.Context, _ int, name string) error {
		_, err := s.bucket.Stat(ctx, path.Join(runFolder(run.Name, run.ID), name))
		return err
	})
}

func (s *Store) refreshViews(ctx context.Context, run *Run) error {
	key, views := path.Join(runFolder(run.Name, run.ID), viewsName), s.Views([]*Run{run}, false)
	stored, err := s.bucket.Read(ctx, key)
	if errors.Is(err, fs.ErrNotExist) || err == nil && string(stored) != views {
		return s.bucket.Put(ctx, key, []byte(views))
	}
	return err
}

// refreshLinks leaves a run alone if its paths all lead to files, which a copy that follows links leaves in their place.
func (s *Store) refreshLinks(_ context.Context, run *Run) error {
	disk, ok := s.bucket.(*bucket.Disk)
	if !ok {
		return nil
	}
	exists := func(key string) bool {
		_, err := os.Stat(disk.Locate(key))
		return err == nil
	}
	for _, stage := range run.Stages {
		if stage.Artifact == nil {
			continue
		}
		for _, t := range stage.Artifact.Tables {
			for i, file := range t.Files {
				if !exists(path.Join(run.stageLink(stage), t.Name, partName(i))) && exists(file.Path) {
					return linkRun(disk, run)
				}
			}
		}
	}
	return nil
}

func (s *Store) refreshLatest(ctx context.Context, run *Run) error {
	if id, err := s.pointedAt(ctx, run.Name); id != "" || err != nil || run.Status != Complete {
		return err
	}
	return s.advance(ctx, run)
}
