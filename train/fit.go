package train

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/sieveline/sieveline/train/nets"
)

// Fit trains a network. If the context ends first, it saves a checkpoint and returns the context's error.
func Fit(ctx context.Context, job Job) (*Result, error) {
	t, err := newTrainer(&job)
	if err != nil {
		return nil, err
	}
	defer t.team.stop()
	started := t.Step
	if err := t.run(ctx); err != nil {
		var diverged *DivergedError
		if ctx.Err() != nil && job.Save != nil && t.Step > started && !errors.As(err, &diverged) {
			err = errors.Join(err, job.Save(t.checkpoint()))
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

	weights, best []float32
	team          *team
	governor      governor
	sampler       *sampler
	engine        engine
	optimiser     *optimiser
	holdout       *table
}

func newTrainer(job *Job) (*trainer, error) {
	layout, c, err := job.plan(job.Data.Rows())
	if err != nil {
		return nil, err
	}
	t := &trainer{job: job, layout: layout, course: c, team: newTeam()}
	if job.Initial == nil {
		t.weights = layout.Initial(job.Seed)
	} else if t.weights, err = layout.Import(job.Initial); err != nil {
		return nil, err
	}
	if job.Stopping != nil {
		t.best = make([]float32, layout.Size)
	}
	t.sampler = newSampler(job.Data, job.Task, c, job.Seed, wholeBytes, poolBytes)
	t.engine = newEngine(job, layout, c, t.weights)
	t.optimiser = newOptimiser(job, layout, t.weights, t.engine.gradients())
	if job.Resume != nil {
		err = t.restore(job.Resume)
	}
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
		if t.job.Save != nil && t.job.SaveDue != nil && !t.finished() && t.job.SaveDue() {
			if err := t.job.Save(t.checkpoint()); err != nil {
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

// advance takes one step.
func (t *trainer) advance(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	threads := 1
	if t.job.Threads != nil {
		threads = min(max(t.job.Threads(), 1), maxLanes)
	}
	b, err := t.sampler.draw(ctx, t.Step, threads)
	if err != nil {
		return err
	}
	t.team.resize(t.governor.threads(threads))
	started := time.Now()
	settings, step := t.job.Recipe.Optimizer, t.Step+1
	total := t.engine.loss(t.team, b, true)
	loss := total.value()
	rate := rateAt(settings, step, t.course.steps, t.Plateau)
	if !finite(loss) || !t.optimiser.update(t.team, b, total.Count, step, rate) {
		return &DivergedError{step}
	}
	t.governor.observe(time.Since(started))
	t.Step, t.Rate = step, rate
	t.Loss.add(loss)
	if step > settings.Warmup {
		t.Plateau.observe(loss, settings.Patience)
	}
	return nil
}
