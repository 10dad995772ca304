// Package artifacts is the store: immutable Parquet tables, the manifests that commit them, and
// the records of runs. docs/store.md states its format and invariants.
package artifacts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/sieveline/sieveline/artifacts/bucket"
)

// Format is the version of the layout that this build reads and writes.
const Format = 1

// Store is a folder or an S3 prefix that any number of processes use at once.
type Store struct {
	bucket bucket.Bucket
	exists atomic.Bool
	pins   sync.Map // this process's pins, by id
	// employer is the id of the pin that WorkFor named.
	employer atomic.Value
}

type formatMarker struct {
	Format int `json:"format"`
}

// Open opens the store at a folder or an s3:// URL. It writes nothing, and a store that does not
// exist yet is empty.
func Open(ctx context.Context, location string) (*Store, error) {
	b, err := bucket.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	return New(ctx, b)
}

// New is Open for a bucket that is already open.
func New(ctx context.Context, b bucket.Bucket) (*Store, error) {
	s := &Store{bucket: b}
	data, err := b.Read(ctx, formatKey)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err != nil {
		return nil, err
	}
	return s, s.checkFormat(data)
}

// Exists reports whether anything had been written to the store when it was opened, or has been since through it.
func (s *Store) Exists() bool { return s.exists.Load() }

// Path returns the absolute path or URL of a file in the store, or of the store itself for "".
func (s *Store) Path(file string) string { return s.bucket.Locate(file) }

func (s *Store) checkFormat(data []byte) error {
	var marker formatMarker
	if json.Unmarshal(data, &marker) != nil || marker.Format < 1 {
		return fmt.Errorf(`%s is unreadable: if this is a store, it should hold {"format":%d}`, s.Path(formatKey), Format)
	}
	if marker.Format > Format {
		return fmt.Errorf("the store %s has format %d, and this build knows only format %d: install a newer pipeline", s.Path(""), marker.Format, Format)
	}
	s.exists.Store(true)
	return nil
}

// create makes sure that the format marker precedes every other file.
func (s *Store) create(ctx context.Context) error {
	if s.Exists() {
		return nil
	}
	data, err := s.bucket.Create(ctx, formatKey, fmt.Appendf(nil, "{\"format\":%d}\n", Format))
	if err != nil {
		return err
	}
	return s.checkFormat(data)
}

// each calls do for the items, enough at once to hide the latency of a request or a sync.
func each[T any](ctx context.Context, items []T, do func(ctx context.Context, i int, item T) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	// A goroutine for each item would spend longer growing its stack than reading a small file.
	var taken atomic.Int64
	for range min(16, len(items)) {
		group.Go(func() (err error) {
			for err == nil && groupCtx.Err() == nil {
				i := int(taken.Add(1)) - 1
				if i >= len(items) {
					break
				}
				err = do(groupCtx, i, items[i])
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

func (s *Store) deleteAll(ctx context.Context, keys []string) error {
	return each(ctx, keys, func(ctx context.Context, _ int, key string) error { return s.bucket.Delete(ctx, key) })
}
