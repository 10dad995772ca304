package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sieveline/sieveline/artifacts/bucket"
	"github.com/sieveline/sieveline/internal/s3test"
	"github.com/sieveline/sieveline/internal/testenv"
)

func TestTheOwnDataExampleLearnsItsRule(t *testing.T) {
	testenv.Python(t)
	file := filepath.Join(t.TempDir(), "pipeline.yaml")
	output(t, "init", "own-data", "-o", file)
	summary := output(t, "run", file)
	// A prime above 5 is x² + 5y² exactly if it is 1 or 9 modulo 20.
	rows := regexp.MustCompile(`(?m)^ +(\d+) +(\d+) +(\d+) +(\d+)$`).FindAllStringSubmatch(summary[strings.LastIndex(summary, "residue"):], -1)
	for _, row := range rows {
		want := "0"
		if row[1] == "1" || row[1] == "9" {
			want = row[2]
		}
		if row[3] != want || row[4] != want {
			t.Errorf("got the counts %q", row[0])
		}
	}
	if len(rows) != 8 {
		t.Errorf("the summary lacks the eight classes:\n%s", summary)
	}
}

func TestImportAndCommandOnS3(t *testing.T) {
	testenv.Program(t, "cp")
	server, file := s3test.Fake(t), filepath.Join(t.TempDir(), "p.yaml")
	data, err := bucket.Open(t.Context(), server.Location("data"))
	must(t, err)
	must(t, os.WriteFile(file, []byte(`
stages:
  labels: {kind: import, path: "`+server.Location("data/my table.csv")+`"}
  copy: {kind: command, run: [cp, "{input}/part-00000.parquet", "{output}/copied.parquet"], input: labels}
`), 0o666))
	for _, n := range []string{"1234567", "7654321"} {
		must(t, data.Put(t.Context(), "my table.csv", []byte("n\n"+n+"\n")))
		if summary := output(t, "run", file, "--store", server.Location("store")); !strings.Contains(summary, n) {
			t.Errorf("the copy lacks %s:\n%s", n, summary)
		}
	}
}
