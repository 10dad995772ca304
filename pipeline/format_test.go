package main

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/sieveline/sieveline/artifacts"
)

var writeFixture = flag.Bool("write-fixture", false, "write the store in testdata for the current format; never do so for one that has been released")

// fixtureOf returns the folder that holds a pipeline file and the store that it once wrote.
func fixtureOf(format int) string { return fmt.Sprint("testdata/format", format) }

func TestEveryStoreFormatOpens(t *testing.T) {
	if *writeFixture {
		rewriteFixture(t, fixtureOf(artifacts.Format))
	}
	for format := 1; format <= artifacts.Format; format++ {
		store := filepath.Join(t.TempDir(), "store")
		must(t, os.CopyFS(store, os.DirFS(filepath.Join(fixtureOf(format), "store"))))
		for _, c := range []struct {
			args []string
			want string
		}{
			{[]string{"verify"}, `Checked [1-9]\d files, .*: 0 damaged`},
			{[]string{"runs"}, `complete .* latest +seed=2\n.* complete .* first +seed=1\n`},
			{[]string{"diff"}, `(?s)model.seed +1 +2\n.*metrics: log_loss`},
			{[]string{"show", "--n", "539"}, `(?s)moebius +0\n.*mod_5 +4\n.*label +false\n.*factors +\[7, 7, 11\]`},
			{[]string{"show", "model/weights", "--run", "first"}, `list<float32>`},
			{[]string{"copy", t.TempDir()}, `6 artifacts sent`},
			{[]string{"gc", "--keep", "1", "--grace", "0"}, `Removed 0 runs, 0 artifacts`},
			{[]string{"run", tinyFile, "--until", "encoded"}, `Files: `},
			{[]string{"verify"}, `0 damaged`},
		} {
			if got := output(t, append(c.args, "--store", store)...); !regexp.MustCompile(c.want).MatchString(got) {
				t.Errorf("format %d, %v: want %s in\n%s", format, c.args, c.want, got)
			}
		}
		_, err := os.Stat(filepath.Join(store, "latest/fixture/metrics/metrics/part-00000.parquet"))
		must(t, err)
	}
}

func rewriteFixture(t *testing.T, folder string) {
	file := filepath.Join(folder, "pipeline.yaml")
	store, err := filepath.Abs(filepath.Join(folder, "store"))
	must(t, err)
	must(t, os.RemoveAll(store))
	output(t, "run", file)
	output(t, "tag", "first", "-f", file)
	output(t, "run", file, "--set", "seed=2")
	// The views name this machine's folders.
	views, err := filepath.Glob(filepath.Join(store, "runs/*/*/views.sql"))
	must(t, err)
	for _, name := range views {
		sql, err := os.ReadFile(name)
		must(t, err)
		must(t, os.WriteFile(name, bytes.ReplaceAll(sql, []byte(store), []byte("/store")), 0o666))
	}
}
