package artifacts

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"sync"
)

// Copied is the result of Copy.
type Copied struct {
	Run       string   `json:"run"`
	Artifacts int      `json:"artifacts"` // that were sent
	Present   int      `json:"present"`   // that were there already
	Bytes     int64    `json:"bytes"`
	Tags      []string `json:"tags"`
}

// Copy gives another store a run, with its artifacts, its report and those of its tags that are
// free there. It checks each file's hash on the way, and skips what is there already.
// It only reads s, so a store that is open to the public can be copied from.
func (s *Store) Copy(ctx context.Context, run *Run, to *Store) (*Copied, error) {
	holds := []string{runHold(run.ID)}
	for _, m := range run.Artifacts() {
		holds = append(holds, m.object())
	}
	copied := &Copied{Run: run.ID, Tags: []string{}}
	return copied, to.pinned(ctx, holds, func() error {
		if err := s.copyRun(ctx, run, to, copied); err != nil {
			return err
		}
		return s.copyTags(ctx, run, to, copied)
	})
}

// copyRun leaves a record that is there already as it is, unless files that it names are lost.
func (s *Store) copyRun(ctx context.Context, run *Run, to *Store, copied *Copied) error {
	there, err := to.runIfReadable(ctx, run.Name, run.ID)
	if err != nil {
		return err
	}
	intact := func(ctx context.Context, _ int, m *Manifest) error { return to.Intact(ctx, m) }
	if there != nil && each(ctx, there.Artifacts(), intact) == nil {
		copied.Present = len(there.Artifacts())
		return to.advance(ctx, there)
	}
	moved, err := s.copyArtifacts(ctx, run, to, copied)
	if err != nil {
		return err
	}
	files := map[string][]byte{}
	for _, name := range run.Files {
		if files[name], err = s.bucket.Read(ctx, path.Join(runFolder(run.Name, run.ID), name)); errors.Is(err, fs.ErrNotExist) {
			delete(files, name)
		} else if err != nil {
			return err
		}
	}
	return to.SaveRun(ctx, moved, files)
}

// copyArtifacts returns the run as it is in the other store, where paths and generations may differ.
func (s *Store) copyArtifacts(ctx context.Context, run *Run, to *Store, copied *Copied) (*Run, error) {
	var mu sync.Mutex
	twins := map[Ref]*Manifest{}
	err := each(ctx, run.Artifacts(), func(ctx context.Context, _ int, m *Manifest) error {
		twin, sent, err := s.copyArtifact(ctx, m, to)
		mu.Lock()
		defer mu.Unlock()
		if twins[m.Ref] = twin; !sent {
			copied.Present++
			return err
		}
		copied.Artifacts++
		for _, file := range m.Files() {
			copied.Bytes += file.Bytes
		}
		return err
	})
	moved := *run
	moved.Stages = slices.Clone(run.Stages)
	for i, stage := range moved.Stages {
		if stage.Artifact != nil {
			moved.Stages[i].Artifact = twins[stage.Artifact.Ref]
		}
	}
	return &moved, err
}

// copyArtifact finds a generation with the same content, or commits one as the next.
func (s *Store) copyArtifact(ctx context.Context, m *Manifest, to *Store) (twin *Manifest, sent bool, err error) {
	if err := checkNames(m.object()); err != nil {
		return nil, false, err
	}
	for {
		next, taken := *m, false
		twin, err = to.highest(ctx, m.Ref, func(other *Manifest) bool {
			if !taken {
				next.Generation, taken = other.Generation+1, true
			}
			return other.Content == m.Content && to.Intact(ctx, other) == nil
		})
		if twin != nil || err != nil {
			return twin, sent, err
		}
		if next.Tables, err = s.copyTables(ctx, m, to.Attempt(next.Ref)); err != nil {
			return nil, sent, err
		}
		sent = true
		if twin, err = to.Commit(ctx, next); err != nil || twin.Content == m.Content {
			return twin, sent, err
		}
	}
}

func (s *Store) copyTables(ctx context.Context, m *Manifest, attempt *Attempt) ([]TableFiles, error) {
	tables := slices.Clone(m.Tables)
	for i, t := range m.Tables {
		if err := checkNames(t.Name); err != nil {
			return nil, err
		}
		tables[i].Files = slices.Clone(t.Files)
		for j, file := range t.Files {
			tables[i].Files[j].Path = path.Join(attempt.folder, t.Name, path.Base(file.Path))
			if err := s.copyFile(ctx, m.Ref, file, attempt.store, tables[i].Files[j].Path); err != nil {
				return nil, err
			}
		}
	}
	return tables, nil
}

func (s *Store) copyFile(ctx context.Context, ref Ref, file File, to *Store, key string) error {
	upload, err := to.bucket.Upload(ctx, key)
	if err != nil {
		return err
	}
	if err := s.ReadFile(ctx, ref, file, upload); err != nil {
		upload.Abort()
		return err
	}
	return upload.Close()
}

func (s *Store) copyTags(ctx context.Context, run *Run, to *Store, copied *Copied) error {
	tags, err := s.Tags(ctx, run.Name)
	if err != nil {
		return err
	}
	for _, tag := range slices.Sorted(maps.Keys(tags)) {
		if tags[tag] != run.ID {
			continue
		}
		if err := to.Tag(ctx, run.Name, tag, run.ID, false); err == nil {
			copied.Tags = append(copied.Tags, tag)
		} else if !errors.Is(err, ErrTagTaken) {
			return err
		}
	}
	return nil
}
