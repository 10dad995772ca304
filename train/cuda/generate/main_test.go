//go:build gpu

package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestCommittedPTXMatchesItsSource(t *testing.T) {
	folder := t.TempDir()
	if err := generate("../kernels", folder); err != nil {
		t.Fatal(err)
	}
	for _, module := range modules {
		want, _ := os.ReadFile(filepath.Join(folder, module.name+".ptx"))
		if got, err := os.ReadFile(filepath.Join("../ptx", module.name+".ptx")); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s.ptx is missing or out of date: run go generate -tags gpu ./train/cuda", module.name)
		}
	}
}
