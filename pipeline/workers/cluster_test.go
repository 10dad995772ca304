package workers

import (
	"context"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/sieveline/sieveline/artifacts"
	"github.com/sieveline/sieveline/internal/temporaltest"
	"github.com/sieveline/sieveline/pipeline/run"
	"github.com/sieveline/sieveline/pipeline/schedule"
	"github.com/sieveline/sieveline/train"
)

const twoModels = `
matrix: {seed: [1, 2]}
stages:
  labels: {kind: sieve, range: 0..500}
  encoded: {kind: encode, input: labels, encoding: residues, moduli: [2, 3]}
  model: {kind: train, input: encoded, target: is_prime, network: mlp, steps: 5, seed: $seed}
`

// A fixture is one test's pool of workers, which run in this process, and its store.
type fixture struct {
	*Cluster
	t       *testing.T
	store   *artifacts.Store
	request Request
	shown   board
}

func newFixture(t *testing.T, server *temporaltest.Server) *fixture {
	cluster, err := Dial(t.Context(), server.Address, filepath.Base(t.Name()), slog.DiscardHandler)
	must(t, err)
	t.Cleanup(cluster.Close)
	store, err := artifacts.Open(t.Context(), t.TempDir())
	must(t, err)
	request := Request{Name: "two", File: "two.yaml", Source: twoModels, Store: store.Path(""), Timeout: 30 * time.Second}
	return &fixture{Cluster: cluster, t: t, store: store, request: request}
}

func (f *fixture) background(do func(context.Context)) {
	var group sync.WaitGroup
	group.Go(func() { do(f.t.Context()) })
	f.t.Cleanup(group.Wait)
}

func (f *fixture) worker(options Options) {
	options.Threads, options.Log = 1, func(string) {}
	f.background(func(ctx context.Context) {
		if err := f.Serve(ctx, options); err != nil {
			f.t.Error(err)
		}
	})
}

// submit returns a function that waits for the run's end.
func (f *fixture) submit() func() (run.Result, error) {
	id, _, err := f.Submit(f.t.Context(), f.store, f.request)
	must(f.t, err)
	wait := sync.OnceValues(func() (run.Result, error) {
		_, result, err := f.Follow(f.t.Context(), id, &f.shown)
		return result, err
	})
	f.background(func(context.Context) { _, _ = wait() })
	return wait
}

func (f *fixture) awaitNote(text string) {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		for _, e := range f.shown.snapshot().Events {
			if strings.Contains(e.Note, text) {
				return
			}
		}
	}
	f.t.Fatalf("the submitter was not told %q: %v", text, f.shown.snapshot().Events)
}

func TestCluster(t *testing.T) {
	server := temporaltest.New(t)
	parallel := func(name string, test func(*testing.T, *fixture)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newFixture(t, server))
		})
	}

	parallel("version", func(t *testing.T, f *fixture) {
		f.request.Versions = map[string]int{"sieve": 999}
		f.worker(Options{})
		f.submit()
		f.awaitNote("of the sieve stage, and the run needs version 999")
	})

	parallel("folder", func(t *testing.T, f *fixture) {
		f.request.Store = t.TempDir()
		f.worker(Options{})
		f.submit()
		f.awaitNote("is not what the submitter sees")
	})

	// The portable back end stands in for a card.
	parallel("cards", func(t *testing.T, f *fixture) {
		f.request.Options.Device = "cuda"
		f.worker(Options{})
		wait := f.submit()
		f.awaitNote("is waiting for a free worker on the task queue cards-gpu")
		f.worker(Options{Cards: []string{train.Portable}})
		result, err := wait()
		must(t, err)
		for _, stage := range result.Record.Stages {
			if (stage.Artifact.Device == train.Portable) != (stage.Kind == "train") {
				t.Errorf("%s ran on %q", stage.Name, stage.Artifact.Device)
			}
		}
	})

	// Each of these times is skipped or repeated once a year.
	parallel("clocks", func(t *testing.T, f *fixture) {
		for _, settings := range []schedule.Settings{
			{Cron: "30 2 * * *", Timezone: "Europe/Berlin"}, {Cron: "30 1 * * *", Timezone: "America/New_York"},
			{Cron: "@daily", Timezone: "America/Santiago"}, {Cron: "0 2 13 * sun", Timezone: "Australia/Lord_Howe"},
		} {
			settings.Start = "2090-01-01"
			table, err := schedule.New(settings)
			must(t, err)
			f.request.Name = filepath.Base(settings.Timezone)
			_, err = f.Schedule(t.Context(), f.store, f.request, table, time.Minute)
			must(t, err)
			f.expectFirings(table)
		}
	})
}

// expectFirings asks the server when it would fire in the timetable's first year.
func (f *fixture) expectFirings(table *schedule.Timetable) {
	want, end := table.First, table.First.Time.AddDate(1, 0, 0).Add(-time.Second)
	times, err := f.client.WorkflowService().ListScheduleMatchingTimes(f.t.Context(), &workflowservice.ListScheduleMatchingTimesRequest{
		Namespace: "default", ScheduleId: f.idOf(f.request.Name),
		StartTime: timestamppb.New(want.Time.AddDate(0, 0, -7)), EndTime: timestamppb.New(end),
	})
	must(f.t, err)
	for _, stamp := range times.GetStartTime() {
		if !stamp.AsTime().Equal(want.Time) {
			f.t.Fatalf("%+v: Temporal fires at %s, want %s", table.Settings, stamp.AsTime(), want)
		}
		want = table.Following(want)
	}
	if want.Time.Before(end) {
		f.t.Errorf("%+v: Temporal never fires %s", table.Settings, want)
	}
}
