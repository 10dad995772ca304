package artifacts

import (
	"context"
	"maps"
	"path"
	"slices"
	"strconv"

	"github.com/sieveline/sieveline/artifacts/bucket"
)

// SaveRun stores a run's record, its views.sql, the given files and, on disk, links to its
// tables. A complete run becomes the latest, unless one that started later already is.
func (s *Store) SaveRun(ctx context.Context, run *Run, files map[string][]byte) error {
	run.Files = slices.Sorted(maps.Keys(files))
	if err := checkNames(append([]string{run.Name, run.ID}, run.Files...)...); err != nil {
		return err
	}
	if err := s.recoverPins(ctx, run); err != nil {
		return err
	}
	record, err := seal(struct {
		Summary Summary `json:"summary"`
		runJSON
	}{run.summary(), run.stored()})
	if err != nil {
		return err
	}
	if err := s.create(ctx); err != nil {
		return err
	}
	folder := runFolder(run.Name, run.ID)
	all := map[string][]byte{viewsName: []byte(s.Views([]*Run{run}, false))}
	maps.Copy(all, files)
	err = each(ctx, slices.Collect(maps.Keys(all)), func(ctx context.Context, _ int, name string) error {
		return s.bucket.Put(ctx, path.Join(folder, name), all[name])
	})
	if err != nil {
		return err
	}
	if disk, ok := s.bucket.(*bucket.Disk); ok {
		if err := linkRun(disk, run); err != nil {
			return err
		}
	}
	// The record comes last: a folder without one is not a run.
	if err := s.bucket.Put(ctx, path.Join(folder, recordName), record); err != nil {
		return err
	}
	return s.advance(ctx, run)
}

// Locate returns the folder of a run, and the one that always leads to the pipeline's latest run.
// S3 has no links, so there the second is the first.
func (s *Store) Locate(name, runID string) (folder, latest string) {
	folder = s.Path(runFolder(name, runID))
	if _, ok := s.bucket.(*bucket.Disk); ok {
		return folder, s.Path(path.Join(latestFolder, name))
	}
	return folder, folder
}

// linkRun gives each artifact a folder of links to exactly its files, which may come from several
// attempts, and gives the run one link to that folder for each stage.
func linkRun(disk *bucket.Disk, run *Run) error {
	for _, m := range run.Artifacts() {
		for _, t := range m.Tables {
			for i, file := range t.Files {
				if err := disk.Link(path.Join(m.folder(), linksName, t.Name, partName(i)), file.Path); err != nil {
					return err
				}
			}
		}
	}
	for _, stage := range run.Stages {
		if stage.Artifact == nil || len(stage.Artifact.Files()) == 0 {
			continue
		}
		if err := checkNames(stage.Name); err != nil {
			return err
		}
		if err := disk.Link(run.stageLink(stage), path.Join(stage.Artifact.folder(), linksName)); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) stageLink(stage StageRun) string {
	if len(r.Cases) > 1 {
		return path.Join(runFolder(r.Name, r.ID), "cases", strconv.Itoa(stage.Case), stage.Name)
	}
	return path.Join(runFolder(r.Name, r.ID), stage.Name)
}
