package artifacts

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sieveline/sieveline/artifacts/bucket"
)

// Run reads a run's record. The error is fs.ErrNotExist if there is none.
func (s *Store) Run(ctx context.Context, name, id string) (*Run, error) {
	run := new(Run)
	if err := s.decodeRecord(ctx, name, id, run.UnmarshalJSON); err != nil {
		return nil, err
	}
	// A folder copied by hand is known by its new name.
	run.Name, run.ID = name, id
	return run, nil
}

// recordBuffers spares a long history the garbage of all its records.
var recordBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// decodeRecord checks a record's seal, and lends its bytes to decode.
func (s *Store) decodeRecord(ctx context.Context, name, id string, decode func(data []byte) error) (err error) {
	var data []byte
	key := path.Join(runFolder(name, id), recordName)
	if disk, ok := s.bucket.(*bucket.Disk); ok {
		buffer := recordBuffers.Get().(*bytes.Buffer)
		defer recordBuffers.Put(buffer)
		err = disk.ReadInto(buffer, key)
		data = buffer.Bytes()
	} else {
		data, err = s.bucket.Read(ctx, key)
	}
	switch {
	case err != nil:
		return err
	case !sealed(data):
		return fmt.Errorf("%s is damaged: %w", s.Path(key), errBrokenSeal)
	}
	return decode(data)
}

// Pipelines returns the names of the pipelines that have runs.
func (s *Store) Pipelines(ctx context.Context) ([]string, error) {
	names, err := s.bucket.Names(ctx, runsFolder)
	return slices.DeleteFunc(names, func(name string) bool { return checkNames(name) != nil }), err
}

// RunIDs returns the IDs of a pipeline's runs, newest first. It includes any run that was cut off
// while it was being saved, and so has no record.
func (s *Store) RunIDs(ctx context.Context, name string) ([]string, error) {
	ids, err := s.bucket.Names(ctx, path.Join(runsFolder, name))
	slices.Reverse(ids)
	return slices.DeleteFunc(ids, func(id string) bool { return !isRunID(id) }), err
}

// EachRun visits the records of the given runs in order, holding only a few in memory at once.
// It passes over runs that have no record, and returns the IDs of those whose records are damaged.
func (s *Store) EachRun(ctx context.Context, name string, ids []string, visit func(*Run)) (damaged []string, err error) {
	return eachRecord(ctx, ids, 64, visit, func(ctx context.Context, id string) (*Run, error) { return s.Run(ctx, name, id) })
}

func eachRecord[T any](ctx context.Context, ids []string, atOnce int, visit func(T), read func(context.Context, string) (T, error)) (damaged []string, err error) {
	for batch := range slices.Chunk(ids, atOnce) {
		runs, failures := make([]T, len(batch)), make([]error, len(batch))
		err := each(ctx, batch, func(ctx context.Context, i int, id string) error {
			runs[i], failures[i] = read(ctx, id)
			return nil
		})
		if err != nil {
			return nil, err
		}
		for i, err := range failures {
			switch {
			case err == nil:
				visit(runs[i])
			case errors.Is(err, errBrokenSeal):
				damaged = append(damaged, batch[i])
			case !errors.Is(err, fs.ErrNotExist):
				return nil, err
			}
		}
	}
	return damaged, nil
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
