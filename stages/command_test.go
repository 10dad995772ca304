//go:build unix

package stages

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/sieveline/sieveline/artifacts"
)

func script(text string, inputs ...Input) *Command {
	return &Command{Arguments: []string{"sh", "-ec", text}, Inputs: inputs, Format: "parquet"}
}

func TestCommandGolden(t *testing.T) {
	h := newHarness(t)
	labels := h.run(h.importing(cleanCSV, Import{}))
	h.golden(script(`cp "$SIEVELINE_INPUT_2"/*.parquet {output}/copy.parquet; printf 'Share\n0.5\n' > "$SIEVELINE_OUTPUT/about.csv"`, labels, labels), "copy")
}

func TestCommandPassesTablesThroughCSV(t *testing.T) {
	h := newHarness(t)
	labels := h.run(h.importing("n,x,flag,list\n18446744073709551615,,true,[18446744073709551615]\n3,\"a,b\",,[1,2]\n", Import{}))
	stage := script("cp {input} {output}/labels.csv", labels)
	stage.Format = "csv"
	if got, want := h.dump(h.run(stage)), h.dump(labels); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestCommandFailures(t *testing.T) {
	h := newHarness(t)
	failing := script("echo n > {output}/a.csv; echo broken >&2; exit 3")
	h.refuses(failing, "exit status 3", "broken")
	if manifest, err := h.store.Lookup(t.Context(), "command", Identify(failing, nil).Key()); manifest != nil || err != nil {
		t.Errorf("a failure committed %v, %v", manifest, err)
	}
	h.refuses(script("echo hello"), "wrote no table", "hello")
	h.refuses(script("echo PAR1 > {output}/a.parquet"), "a.parquet: it cannot be read as Parquet")
	h.refuses(script("touch {output}/plot.png"), "plot.png")
	h.refuses(&Command{Arguments: []string{"python3 script.py"}}, "write a list")
	h.refuses(&Command{Arguments: []string{"python3", "absent.py"}}, "there is no file absent.py")
}

func TestAnInterruptEndsTheProgramsChildren(t *testing.T) {
	h, pipe := newHarness(t), filepath.Join(t.TempDir(), "pipe")
	h.check(syscall.Mkfifo(pipe, 0o600))
	job, err := Start(t.Context(), h.store, script(`(trap '' TERM; exec sleep 300 > '`+pipe+`') & wait`), 1)
	h.check(err)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	result := make(chan error, 1)
	go func() {
		_, err := job.Commit(ctx, artifacts.Manifest{}, time.Now())
		result <- err
	}()
	// Opening waits for the grandchild to start, and reading for it to end.
	reader, err := os.Open(pipe)
	h.check(err)
	defer reader.Close()
	interrupt()
	_ = reader.SetReadDeadline(time.Now().Add(time.Minute))
	_, err = io.ReadAll(reader)
	h.check(err)
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want an interrupt", err)
	}
}
