package train

import (
	"context"
	"errors"
	"slices"

	"github.com/sieveline/sieveline/internal/heap"
	"github.com/sieveline/sieveline/train/nets"
)

// Fit trains a network. If the context ends first, it saves a checkpoint and returns the context's error.
func Fit(ctx context.Context, job Job) (*Result, error) {
	t, err := newTrainer(&job)
	if err != nil {
		return nil, err
	}
	defer t.learner.close()
	started := t.Step
	if err := t.run(ctx); err != nil {
		var diverged *DivergedError
		if ctx.Err() != nil && job.Save != nil && t.Step > started && t.Step == t.begun && !errors.As(err, &diverged) {
			err = errors.Join(err, t.save())
		}
		return nil, err
	}
	weights, step := t.weights, t.Step
	if job.Stopping != nil {
		weights, step = t.best, t.BestStep
	}
	return &Result{t.layout.Export(weights), step, t.History}, nil
}

// trainer is a job under way.
type trainer struct {
	State
	job    *Job
	layout *nets.Layout
	course course

	parameters
	best    []float32
	sampler *sampler
	learner learner
	holdout *table

	begun  int  // steps, of which State counts those that have finished
	saving bool // a checkpoint waits for the steps under way
}

func newTrainer(job *Job) (*trainer, error) {
	layout, c, err := job.plan(job.Data.Rows())
	if err != nil {
		return nil, err
	}
	t := &trainer{job: job, layout: layout, course: c}
	if job.Initial == nil {
		t.weights = layout.Initial(job.Seed)
	} else if t.weights, err = layout.Import(job.Initial); err != nil {
		return nil, err
	}
	if job.Stopping != nil {
		t.best = make([]float32, layout.Size)
	}
	t.sampler = newSampler(job.Data, job.Task, c, job.Seed, wholeBytes, poolBytes)
	if job.Recipe.Optimizer.Kind == nets.AdamW {
		t.mean, t.square = heap.LargeFloats(layout.Size), heap.LargeFloats(layout.Size)
	}
	if job.Resume != nil {
		if err := t.restore(job.Resume); err != nil {
			return nil, err
		}
	}
	t.begun = t.Step
	t.learner, err = job.Device.newLearner(job, layout, c, t.parameters)
	return t, err
}

func (t *trainer) run(ctx context.Context) error {
	// A checkpoint may have been saved between a step and its observation.
	if err := t.observe(ctx); err != nil {
		return err
	}
	for !t.finished() {
		if err := t.advance(ctx); err != nil {
			return err
		}
		if err := t.observe(ctx); err != nil {
			return err
		}
		if t.job.Progress != nil {
			t.job.Progress(t.Step, t.course.steps, t.History[len(t.History)-1].Loss)
		}
		t.saving = t.job.Save != nil && t.job.SaveDue != nil && !t.finished() && (t.saving || t.job.SaveDue())
		if t.saving && t.Step == t.begun {
			t.saving = false
			if err := t.save(); err != nil {
				return err
			}
		}
	}
	if slices.ContainsFunc(t.weights, func(w float32) bool { return !finite(float64(w)) }) {
		return &DivergedError{t.Step}
	}
	return nil
}

func (t *trainer) finished() bool { return t.Stopped || t.Step == t.course.steps }

// advance finishes one step. First it begins as many as the learner can hold, unless the job is winding
// down for a checkpoint or has been interrupted.
func (t *trainer) advance(ctx context.Context) error {
	for t.begun == t.Step || t.begun-t.Step < t.learner.depth() && !t.saving && !t.pausesAfter(t.begun) {
		if err := t.begin(ctx); err != nil && (t.begun == t.Step || ctx.Err() == nil) {
			return err
		} else if err != nil {
			break
		}
	}
	settings, step := t.job.Recipe.Optimizer, t.Step+1
	loss, err := t.learner.finish()
	if err != nil {
		return err
	}
	if !finite(loss) {
		return &DivergedError{step}
	}
	t.Step, t.Rate = step, t.rate(step)
	t.Loss.add(loss)
	if step > settings.Warmup {
		t.Plateau.observe(loss, settings.Patience)
	}
	return nil
}

func (t *trainer) begin(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	threads := 1
	if t.job.Threads != nil {
		threads = min(max(t.job.Threads(), 1), maxLanes)
	}
	b, err := t.sampler.draw(ctx, t.begun, threads)
	if err != nil {
		return err
	}
	t.begun++
	return t.learner.begin(b, t.begun, t.rate(t.begun), threads)
}

func (t *trainer) rate(step int) float64 {
	return rateAt(t.job.Recipe.Optimizer, step, t.course.steps, t.Plateau)
}

// pausesAfter says whether the next step must wait for this one, whose weights are looked at or whose loss may change the rate.
func (t *trainer) pausesAfter(step int) bool {
	return t.watches(step) || endsPeriod(t.job.Recipe.Optimizer, step)
}
