package artifacts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

func tagKey(name, tag string) string { return path.Join(tagsFolder, name, tag) }

// CheckTag refuses a name that could be mistaken for a path, an ID or the latest run.
func CheckTag(tag string) error {
	if strings.HasSuffix(tag, ".attrs") {
		return fmt.Errorf("%q cannot be a tag: a store on disk cannot read a file whose name ends in .attrs", tag)
	}
	if ok, _ := regexp.MatchString(`^\pL[\pL\pN._-]{0,99}$`, tag); !ok || tag == latestFolder {
		return fmt.Errorf("%q cannot be a tag: start with a letter, go on with letters, digits, '.', '_' and '-', and avoid %q", tag, latestFolder)
	}
	return nil
}

// ErrTagTaken reports that a tag names another run.
var ErrTagTaken = errors.New("the tag is taken")

// Tag names a run, and so protects it from gc. It moves an existing tag only if told to.
func (s *Store) Tag(ctx context.Context, name, tag, id string, move bool) error {
	if err := CheckTag(tag); err != nil {
		return err
	}
	return s.pinned(ctx, []string{runHold(id)}, func() error {
		if _, err := s.Run(ctx, name, id); err != nil {
			return err
		}
		if move {
			return s.bucket.Put(ctx, tagKey(name, tag), []byte(id+"\n"))
		}
		stored, err := s.bucket.Create(ctx, tagKey(name, tag), []byte(id+"\n"))
		if other := strings.TrimSpace(string(stored)); err == nil && other != id {
			return fmt.Errorf("%w: %s names the run %s", ErrTagTaken, tag, other)
		}
		return err
	})
}

// Untag removes a tag, and leaves its run.
func (s *Store) Untag(ctx context.Context, name, tag string) error {
	id, err := s.tagged(ctx, name, tag)
	if err != nil {
		return err
	}
	if id == "" {
		return fmt.Errorf("%s has no tag %q", name, tag)
	}
	return s.bucket.Delete(ctx, tagKey(name, tag))
}

// Tags returns the run ID that each of a pipeline's tags names.
func (s *Store) Tags(ctx context.Context, name string) (map[string]string, error) {
	names, err := s.bucket.Names(ctx, path.Join(tagsFolder, name))
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(names))
	err = each(ctx, names, func(ctx context.Context, i int, tag string) (err error) {
		ids[i], err = s.tagged(ctx, name, tag)
		return err
	})
	tags := map[string]string{}
	for i, id := range ids {
		if id != "" {
			tags[names[i]] = id
		}
	}
	return tags, err
}

// unreadableID stands for the run of a damaged tag. No record has it.
const unreadableID = "(unreadable)"

// tagged returns "" if there is no such tag.
func (s *Store) tagged(ctx context.Context, name, tag string) (string, error) {
	if CheckTag(tag) != nil {
		return "", nil
	}
	data, err := s.bucket.Read(ctx, tagKey(name, tag))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if id := strings.TrimSpace(string(data)); isRunID(id) || err != nil {
		return id, err
	}
	return unreadableID, nil
}
