package artifacts

import (
	"context"
	"fmt"
	"path"
)

// notesFolder holds the small JSON documents that schedulers and workers leave for each other.
// gc does not touch them.
const notesFolder = "notes"

// WriteNote stores a struct under a topic and a name, in place of any other.
func (s *Store) WriteNote(ctx context.Context, topic, name string, value any) error {
	if err := checkNames(topic, name); err != nil {
		return err
	}
	data, err := seal(value)
	if err != nil {
		return err
	}
	if err := s.create(ctx); err != nil {
		return err
	}
	return s.bucket.Put(ctx, noteKey(topic, name), data)
}

// ReadNote fills a struct from a note. The error is fs.ErrNotExist if there is none.
func (s *Store) ReadNote(ctx context.Context, topic, name string, value any) error {
	data, err := s.bucket.Read(ctx, noteKey(topic, name))
	if err != nil {
		return err
	}
	if err := unseal(data, value); err != nil {
		return fmt.Errorf("%s is damaged: %w", s.Path(noteKey(topic, name)), err)
	}
	return nil
}

func noteKey(topic, name string) string { return path.Join(notesFolder, topic, name+".json") }
