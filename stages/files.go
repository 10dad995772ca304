package stages

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/sieveline/sieveline/stages/outside"
)

// A Path is a setting that names a file outside the store, relative to the pipeline file.
// The file's content is part of the key, and the setting is not.
type Path string

// A File is a file outside the store that a stage reads.
type File struct {
	// Key names it in an [Identity], and Setting is where the pipeline file names it.
	Key, Setting string
	Path         Path
	*outside.File
}

// Name is the file's path as the user wrote it, less the settings of an address.
func (f File) Name() string {
	if name, _, _ := strings.Cut(string(f.Path), "?"); outside.IsURL(name) {
		return name
	}
	return string(f.Path)
}

// A fileReader is a stage that embeds a fileSet.
type fileReader interface {
	// wanted lists the files, unopened.
	wanted() ([]File, error)
	set() *fileSet
}

type fileSet struct {
	folder string
	opened []File
}

func (s *fileSet) set() *fileSet { return s }

func (s *fileSet) resolve(path Path) string {
	if outside.IsURL(string(path)) || filepath.IsAbs(string(path)) {
		return string(path)
	}
	return filepath.Join(s.folder, string(path))
}

// SetFolder tells a stage where the pipeline file is.
func SetFolder(stage Stage, folder string) {
	if reader, ok := stage.(fileReader); ok {
		reader.set().folder = folder
	}
}

// OpenFiles fixes the content of the files that a stage reads, if that has not been done.
// It must precede [Identify].
func OpenFiles(ctx context.Context, stage Stage) error {
	reader, ok := stage.(fileReader)
	if !ok || reader.set().opened != nil {
		return nil
	}
	files, err := reader.wanted()
	if err != nil {
		return err
	}
	for i, file := range files {
		location := reader.set().resolve(file.Path)
		if files[i].File, err = outside.Open(ctx, location); err != nil {
			return file.blame(err, location)
		}
	}
	reader.set().opened = append([]File{}, files...)
	return nil
}

// FilesOf lists the files that [OpenFiles] has opened.
func FilesOf(stage Stage) []File {
	if reader, ok := stage.(fileReader); ok {
		return reader.set().opened
	}
	return nil
}

// checkFiles keeps what was made from a file's new content from being stored under the old key.
func checkFiles(ctx context.Context, stage Stage) error {
	for _, file := range FilesOf(stage) {
		if err := file.Unchanged(ctx); err != nil {
			return file.blame(err, "")
		}
	}
	return nil
}

func (f File) blame(err error, location string) error {
	cause, onDisk := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, outside.ErrChanged):
		return Blame(f.Setting, "%s changed while it was in use", f.Name()).Advise("run again once nothing is writing to it")
	case errors.Is(err, fs.ErrNotExist) && onDisk && location != "":
		return Blame(f.Setting, "there is no file %s", f.Name()).Advise("a path starts at the pipeline file's folder, so this is %s", location)
	case errors.Is(err, fs.ErrNotExist):
		return Blame(f.Setting, "there is no file %s", f.Name())
	case onDisk:
		return Blame(f.Setting, "cannot read %s: %v", f.Name(), cause.Err)
	case errors.Is(err, outside.ErrNoFile):
		return Blame(f.Setting, "cannot read %s: %v", f.Name(), err).Advise("name one file, by its path or as s3://bucket/name")
	}
	return fmt.Errorf("reading %s: %w", f.Name(), err)
}
