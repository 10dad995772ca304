package stages

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var scriptName = regexp.MustCompile(`^[\w./][\w./-]*\.(py|sage|gp|R|jl|sh|m)$`)

// wanted lists the declared files and those that the arguments name. A program finds a file by
// its name, so that is in the key too.
func (c *Command) wanted() (files []File, err error) {
	if len(c.Arguments) == 0 || c.Arguments[0] == "" {
		return nil, Blame("run", "no program is named").Advise("write a list, such as [python3, script.py]")
	}
	known := map[string]bool{}
	add := func(setting, path string) {
		if path = filepath.ToSlash(filepath.Clean(path)); !known[path] {
			known[path], files = true, append(files, File{Key: "file " + path, Setting: setting, Path: Path(path)})
		}
	}
	for i, argument := range c.Arguments {
		_, value, _ := strings.Cut(argument, "=")
		names := []string{argument, value}
		if i > 0 && c.Arguments[i-1] == "-m" {
			names = append(names, strings.ReplaceAll(argument, ".", "/")+".py")
		}
		for _, name := range names {
			info, err := os.Stat(c.resolve(Path(name)))
			if err == nil && info.Mode().IsRegular() || i > 0 && scriptName.MatchString(name) && name == argument {
				add(fmt.Sprintf("run[%d]", i), name)
			}
		}
	}
	for i, pattern := range c.Files {
		setting := fmt.Sprintf("files[%d]", i)
		paths, err := c.expand(pattern)
		if err != nil {
			return nil, Blame(setting, "%s: %v", pattern, err)
		}
		for _, path := range paths {
			add(setting, path)
		}
	}
	return files, nil
}

// expand lists the files that a pattern matches, or the pattern itself if there are none. In
// folders it passes over hidden files and Python's caches, which the program itself may write.
func (c *Command) expand(pattern Path) (paths []string, err error) {
	const most = 10_000
	written := filepath.Clean(string(pattern))
	fixed := written
	for strings.ContainsAny(fixed, "*?[") {
		fixed = filepath.Dir(fixed)
	}
	if info, err := os.Stat(c.resolve(Path(written))); err == nil && !info.IsDir() {
		return []string{written}, nil
	}
	rest, _ := filepath.Rel(fixed, written)
	root := os.DirFS(c.resolve(Path(fixed)))
	matches, err := fs.Glob(root, filepath.ToSlash(rest))
	for _, match := range matches {
		err := fs.WalkDir(root, match, func(path string, entry fs.DirEntry, err error) error {
			switch hidden := path != match && (entry.Name()[0] == '.' || entry.Name() == "__pycache__"); {
			case err != nil:
				return err
			case hidden && entry.IsDir():
				return fs.SkipDir
			case len(paths) == most:
				return fmt.Errorf("it has more than %d files", most)
			case !hidden && !entry.IsDir():
				paths = append(paths, filepath.Join(fixed, path))
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	if paths == nil {
		paths = []string{written}
	}
	return paths, err
}
