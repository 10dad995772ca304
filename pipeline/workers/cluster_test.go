package workers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc/codes"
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
	id      string
	shown   board
}

func newFixture(t *testing.T, address string) *fixture {
	cluster, err := Dial(t.Context(), address, filepath.Base(t.Name()), slog.DiscardHandler)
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
	options.Name, options.Threads, options.Log = rand.Text(), 1, func(string) {}
	f.background(func(ctx context.Context) {
		if err := f.Serve(ctx, options); err != nil {
			f.t.Error(err)
		}
	})
}

// submit returns a function that waits for the run's end.
func (f *fixture) submit() func() (run.Result, error) {
	var err error
	f.id, _, err = f.Submit(f.t.Context(), f.store, f.request)
	must(f.t, err)
	wait := sync.OnceValues(func() (run.Result, error) {
		_, result, err := f.Follow(f.t.Context(), f.id, &f.shown)
		return result, err
	})
	f.background(func(context.Context) { _, _ = wait() })
	return wait
}

func (f *fixture) eventually(what string, happened func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatalf("waited in vain until %s: %v", what, f.shown.snapshot().Events)
		}
	}
}

func (f *fixture) awaitNote(text string) {
	f.t.Helper()
	f.eventually("the submitter is told "+text, func() bool {
		return slices.ContainsFunc(f.shown.snapshot().Events, func(e event) bool { return strings.Contains(e.Note, text) })
	})
}

// stages lists the workflows of the pool's stages that have a status.
func (f *fixture) stages(status string) (found []execution) {
	list, err := f.client.ListWorkflow(f.t.Context(), &workflowservice.ListWorkflowExecutionsRequest{
		Query: fmt.Sprintf("TaskQueue = %q AND WorkflowType = %q AND ExecutionStatus = %q", f.queue, stageWorkflowName, status),
	})
	must(f.t, err)
	for _, info := range list.GetExecutions() {
		found = append(found, execution{ID: info.GetExecution().GetWorkflowId()})
	}
	return found
}

func numbers(count int) string {
	words := make([]string, count)
	for i := range words {
		words[i] = strconv.Itoa(i)
	}
	return strings.Join(words, ", ")
}

func TestCluster(t *testing.T) {
	server := temporaltest.New(t)
	parallel := func(name string, test func(*testing.T, *fixture)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newFixture(t, server.Address))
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

	parallel("commands", func(t *testing.T, f *fixture) {
		marker := filepath.Join(t.TempDir(), "ran")
		f.request.Source = "stages: {own: {kind: command, run: [sh, -c, 'touch " + marker + "']}}"
		f.worker(Options{})
		_, err := f.submit()()
		if _, missing := os.Stat(marker); missing == nil || err == nil || !strings.Contains(err.Error(), "without --allow-commands") {
			t.Errorf("the run ended with %v, and the program's file with %v", err, missing)
		}
	})

	// The only worker that may run the programs is busy with one of them, while the other waits.
	parallel("mixed", func(t *testing.T, f *fixture) {
		gate := filepath.Join(t.TempDir(), "open")
		f.request.Source = `
matrix: {k: [1, 2]}
stages: {own: {kind: command, run: [sh, -c, 'until [ -e ` + gate + ` ]; do sleep 0.1; done; echo done waiting >&2; exit 1', $k]}}`
		f.request.Options.KeepGoing = true
		f.worker(Options{AllowCommands: true})
		wait := f.submit()
		f.eventually("a program starts", func() bool { return len(f.shown.snapshot().Running) > 0 })
		f.worker(Options{})
		f.awaitNote("is offered to other workers: worker")
		f.eventually("the refusals outnumber the attempts", func() bool {
			return slices.ContainsFunc(f.stages("Running"), func(e execution) bool {
				now, err := f.describe(t.Context(), e)
				return err == nil && len(now.pending) > 0 && now.pending[0].GetAttempt() > mostAttempts+1
			})
		})
		must(t, os.WriteFile(gate, nil, 0o600))
		if _, err := wait(); strings.Count(fmt.Sprint(err), "done waiting") != 2 {
			t.Errorf("the programs did not both run: %v", err)
		}
	})

	parallel("bundles", func(t *testing.T, f *fixture) {
		const cases = 100
		f.request.Source = fmt.Sprintf("matrix: {k: [%s]}\nstages: {labels: {kind: sieve, range: $k*100..($k+1)*100}}", numbers(cases))
		f.worker(Options{})
		result, err := f.submit()()
		must(t, err)
		for _, stage := range result.Record.Stages {
			if stage.Status != artifacts.Ran {
				t.Fatalf("case %d is %s", stage.Case, stage.Status)
			}
		}
		f.eventually("the workflows are listed", func() bool { return len(f.stages("Completed")) >= cases/bundleStages })
		if count := len(f.stages("Completed")); count > cases/2 {
			t.Errorf("%d small stages took %d workflows", cases, count)
		}
	})

	// Whichever of them leads the bundle, each stage that reads the damaged table is made in the end.
	parallel("riders", func(t *testing.T, f *fixture) {
		f.request.Source = "matrix: {k: [" + numbers(6) + "]}" + `
stages:
  labels: {kind: sieve, range: $k*100..($k+1)*100}
  encoded: {kind: encode, input: labels, encoding: residues, moduli: [2, 3]}`
		f.request.Options.Until = []string{"labels"}
		f.worker(Options{})
		first, err := f.submit()()
		must(t, err)
		for _, stage := range first.Record.Stages {
			if stage.Artifact != nil && stage.Case%2 == 1 {
				file := f.store.Path(stage.Artifact.Files()[0].Path)
				data, err := os.ReadFile(file)
				must(t, errors.Join(err, os.Remove(file), os.WriteFile(file, make([]byte, len(data)), 0o600)))
			}
		}
		f.request.Options.Until = nil
		second, err := f.submit()()
		must(t, err)
		for _, stage := range second.Record.Stages {
			if (stage.Status == artifacts.Cached) != (stage.Name == "labels" && stage.Case%2 == 0) {
				t.Errorf("%s is %s in case %d", stage.Name, stage.Status, stage.Case)
			}
		}
	})

	parallel("terminated", func(t *testing.T, f *fixture) {
		f.request.Source = "stages: {own: {kind: command, run: [sleep, 600]}}"
		f.worker(Options{AllowCommands: true})
		wait := f.submit()
		f.eventually("the stage starts", func() bool { return len(f.shown.snapshot().Running) > 0 })
		must(t, f.client.TerminateWorkflow(t.Context(), f.id, "", "a test"))
		if _, err := wait(); err == nil || !strings.Contains(err.Error(), "stopped in Temporal") {
			t.Errorf("got %v", err)
		}
		f.eventually("the stage stops", func() bool { return len(f.stages("Running")) == 0 })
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

	parallel("auto", func(t *testing.T, f *fixture) {
		f.worker(Options{})
		f.worker(Options{Cards: []string{train.Portable}})
		f.eventually("both workers poll", func() bool {
			names, _ := (&Worker{Cluster: f.Cluster}).members(t.Context(), false)
			return len(names) == 2
		})
		result, err := f.submit()()
		must(t, err)
		if model := result.Record.Stages[2].Artifact; model.Device != train.Portable {
			t.Errorf("the model was trained on %q", model.Device)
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

func TestSchedulesThatDoNotAnswer(t *testing.T) {
	server, credential := temporaltest.New(t), temporaltest.NewCredential(t)
	t.Setenv("TEMPORAL_TLS_SERVER_CA_CERT_PATH", credential.Certificate)
	f := newFixture(t, server.Gateway(t, credential, func(r *http.Request) codes.Code {
		if strings.HasSuffix(r.URL.Path, "/DescribeSchedule") {
			<-r.Context().Done()
		}
		return codes.OK
	}))
	f.limit = 200 * time.Millisecond
	table, err := schedule.New(schedule.Settings{Cron: "@daily", Start: "2090-01-01"})
	must(t, err)
	_, created := f.Schedule(t.Context(), f.store, f.request, table, time.Minute)
	_, updated := f.Schedule(t.Context(), f.store, f.request, table, time.Minute)
	var listed error
	f.eventually("the schedule is listed", func() bool {
		_, listed = f.Schedules(t.Context())
		return listed != nil
	})
	for _, err := range []error{created, updated, listed} {
		if !strings.Contains(fmt.Sprint(err), "about the schedule "+f.idOf("two")+", which may not be firing") {
			t.Errorf("got %v", err)
		}
	}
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
