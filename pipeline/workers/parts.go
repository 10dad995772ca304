package workers

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/sdk/activity"

	"github.com/sieveline/sieveline/artifacts"
	"github.com/sieveline/sieveline/pipeline/run"
	"github.com/sieveline/sieveline/stages"
)

// part is the activity that does one of a stage's several parts. It returns when it began.
func (w *Worker) part(ctx context.Context, o order, part int) (time.Time, error) {
	began := time.Now()
	return began, w.serve(ctx, o, new(tally), func(ctx context.Context, s *site, on *device) error {
		info := activity.GetInfo(ctx)
		key := placed{info.WorkflowExecution.RunID, on}
		job, ok := s.jobs.Get(key)
		if !ok || info.Attempt > 1 {
			task, err := w.task(ctx, s, o, on)
			if err != nil {
				return err
			}
			if job, err = on.Start(ctx, task); err != nil {
				return err
			}
			s.jobs.Add(key, job)
		}
		return on.RunPart(ctx, job, part)
	})
}

// finish is the activity that does what is left of a stage, such as a whole training, and commits it.
func (w *Worker) finish(ctx context.Context, o order) error {
	var progress tally
	return w.serve(ctx, o, &progress, func(ctx context.Context, s *site, on *device) error {
		if err := w.complete(ctx, s, o, on, &progress); err != nil {
			return err
		}
		for _, o.item = range o.Riders {
			// The conductor orders by itself any rider that fails here.
			if _ = w.complete(ctx, s, o, on, new(tally)); ctx.Err() != nil {
				return ctx.Err()
			}
		}
		return nil
	})
}

func (w *Worker) complete(ctx context.Context, s *site, o order, on *device, progress *tally) error {
	// An earlier attempt may have committed, and been lost before it could say so.
	if manifest, err := s.store.Manifest(ctx, o.Ref); manifest != nil || err != nil {
		return err
	}
	task, err := w.task(ctx, s, o, on)
	if err != nil {
		return err
	}
	title := s.plan.Name + ": " + s.plan.Title(task.Node)
	task.Begin = func(job *stages.Job) stages.Meter {
		if o.Parts <= 1 {
			w.Log(title + map[bool]string{false: " started", true: " resumed"}[job.Resumes()])
		}
		return progress
	}
	if _, err = on.Execute(ctx, task); err == nil {
		w.Log(title + " finished")
	}
	return err
}

// serve gives an order's work its site and its device, and stops it if its run has ended.
func (w *Worker) serve(ctx context.Context, o order, progress *tally, work func(context.Context, *site, *device) error) error {
	on := w.processor
	if o.Queue == partsQueue(w.queue, true) {
		on = <-w.cards
		defer func() { w.cards <- on }()
	}
	return w.attend(ctx, o.Ref, func() any { return progress.Load() }, func(ctx context.Context, stop context.CancelCauseFunc) error {
		if err := checkVersion(o.Ref.Kind, o.Version); err != nil {
			return err
		}
		if kind, _ := stages.KindNamed(o.Ref.Kind); kind.RunsProgram && !w.AllowCommands {
			return refuse("the stage runs a program, and the worker was started without --allow-commands")
		}
		s, err := w.open(ctx, o.assignment)
		if err != nil {
			return err
		}
		s.employ.Do(func() { s.store.WorkFor(o.Pin) })
		watch := func(ctx context.Context) {
			for !w.abandoned(ctx, s, o.assignment) {
				if !pause(ctx, runCheck) {
					return
				}
			}
			stop(context.Canceled)
		}
		return alongside(ctx, watch, func() error { return work(ctx, s, on) })
	})
}

// task restores the conductor's task from an order, and makes sure that it is the same one.
func (w *Worker) task(ctx context.Context, s *site, o order, on *device) (run.Task, error) {
	differs := refuse("it plans the pipeline otherwise than the conductor; install the same build, and the same input files, everywhere")
	if o.Node >= len(s.plan.Nodes) || s.plan.Nodes[o.Node].Kind.Name != o.Ref.Kind {
		return run.Task{}, differs
	}
	node := s.plan.Nodes[o.Node]
	inputs, err := o.Inputs.read(ctx, s.store)
	if err != nil {
		return run.Task{}, err
	}
	if len(inputs) != len(node.Inputs) {
		return run.Task{}, differs
	}
	stage, identity, err := node.Bind(ctx, s.store, inputs)
	if err != nil {
		return run.Task{}, fmt.Errorf("binding the inputs: %w", err)
	}
	if identity.Key() != o.Ref.Key {
		return run.Task{}, differs
	}
	task := run.Task{Store: s.store, Node: node, Stage: stage, Ref: o.Ref, Began: o.Began, Stamp: artifacts.Manifest{Build: w.Build, Run: o.RunID}}
	if node.Kind.OnDevice {
		task.Stamp.Device = on.name
	}
	return task, nil
}
