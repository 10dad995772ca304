package workers

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"golang.org/x/sync/singleflight"

	"github.com/sieveline/sieveline/artifacts"
	"github.com/sieveline/sieveline/pipeline/run"
)

const (
	// pulse is the time between heartbeats, which carry progress one way and cancellation the other.
	pulse = time.Second
	// stopGrace is how long stopped work has to save a checkpoint.
	stopGrace = 90 * time.Second
)

// Options say what a worker takes on.
type Options struct {
	// Name tells the worker from the others in its pool.
	Name string
	// Threads is the number of parts that run at once on the processor.
	Threads int
	// Cards names the GPUs, each of which runs one part at a time.
	Cards []string
	// AllowCommands admits stages that run programs of the submitter's choosing.
	AllowCommands bool
	Build         string
	Log           func(string)
}

// A Worker serves a cluster's tasks.
type Worker struct {
	*Cluster
	Options
	processor *device
	// cards holds those that are free.
	cards chan *device

	sites   *expirable.LRU[string, *site]
	opening singleflight.Group
	roster  roster
}

type device struct {
	name string
	*run.Local
}

// Serve takes tasks until the context ends. It then has each save its work and hands it back.
func (c *Cluster) Serve(ctx context.Context, options Options) error {
	w := &Worker{
		Cluster: c, Options: options,
		processor: &device{"cpu", run.NewLocal(options.Threads)}, cards: make(chan *device, len(options.Cards)),
		sites: expirable.NewLRU[string, *site](32, nil, 30*time.Minute),
	}
	for _, card := range options.Cards {
		w.cards <- &device{card, run.NewLocal(max(1, options.Threads/len(options.Cards)))}
	}
	ctx, fail := context.WithCancelCause(ctx)
	var stopping sync.WaitGroup
	defer stopping.Wait()
	defer fail(nil)
	for _, poller := range w.pollers(fail) {
		if err := poller.Start(); err != nil {
			return fmt.Errorf("cannot serve Temporal at %s: %w", c.address, err)
		}
		stopping.Go(func() {
			<-ctx.Done()
			poller.Stop()
		})
	}
	w.Log(fmt.Sprintf("worker %s serves the queue %s at %s: threads %d, GPUs %d", w.Name, c.queue, c.address, w.Threads, len(w.Cards)))
	<-ctx.Done()
	if err, ok := errors.AsType[fatal](context.Cause(ctx)); ok {
		return err
	}
	return nil
}

// fatal is an error after which the SDK has given up.
type fatal struct{ error }

func (w *Worker) pollers(fail context.CancelCauseFunc) []worker.Worker {
	options := worker.Options{Identity: w.Name, WorkerStopTimeout: stopGrace, OnFatalError: func(err error) { fail(fatal{err}) }}
	if len(w.Cards) > 0 {
		options.Identity += gpuMark
	}
	// Conductors mostly wait. They take no thread, or they could starve their own parts.
	control := worker.New(w.client, w.queue, options)
	control.RegisterWorkflowWithOptions(runWorkflow, workflow.RegisterOptions{Name: runWorkflowName})
	control.RegisterWorkflowWithOptions(stageWorkflow, workflow.RegisterOptions{Name: stageWorkflowName})
	control.RegisterActivityWithOptions(w.conduct, activity.RegisterOptions{Name: conductName})
	pollers := []worker.Worker{control}
	for gpu, slots := range map[bool]int{false: w.Threads, true: len(w.Cards)} {
		if slots > 0 {
			options.DisableWorkflowWorker, options.MaxConcurrentActivityExecutionSize = true, slots
			parts := worker.New(w.client, partsQueue(w.queue, gpu), options)
			parts.RegisterActivityWithOptions(w.part, activity.RegisterOptions{Name: partName})
			parts.RegisterActivityWithOptions(w.finish, activity.RegisterOptions{Name: finishName})
			pollers = append(pollers, parts)
		}
	}
	return pollers
}

// attend does an activity's work while it sends heartbeats, and packs the error.
//
// The SDK's own heartbeats cancel the work once the server has been away for a moment. These
// let it go on, and stop it only when the server says so or the worker is stopping.
func (w *Worker) attend(ctx context.Context, making artifacts.Ref, report func() any, work func(context.Context, context.CancelCauseFunc) error) error {
	info, stopping, refused := activity.GetInfo(ctx), activity.GetWorkerStopChannel(ctx), refusalsOf(ctx)
	attempt := info.Attempt - refused.Count
	if attempt > mostAttempts {
		return temporal.NewNonRetryableApplicationError(fmt.Sprintf("its worker crashed or fell silent, on the last of %d attempts", mostAttempts), errorType, nil)
	}
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		select {
		case <-stopping:
			stop(run.ErrHandedOver)
		case <-working.Done():
		}
	}()
	beat := func(ctx context.Context) {
		for pause(ctx, pulse) {
			switch err := w.client.RecordActivityHeartbeat(ctx, info.TaskToken, report(), refusals{Count: refused.Count}); {
			case temporal.IsCanceledError(err):
				stop(context.Canceled)
			case isNotFound(err):
				stop(run.ErrHandedOver)
			}
		}
	}
	err := alongside(ctx, beat, func() error { return work(working, stop) })
	if isRefusal(err) && working.Err() == nil {
		return w.decline(ctx, err, refused)
	}
	return w.pack(working, err, making, attempt == mostAttempts)
}
