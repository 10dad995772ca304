package train

import (
	"context"
	"slices"
)

const historyRows = 200

// observe does all that follows a step: it keeps the weights, measures them, decides whether to stop and
// extends the history. Whatever can fail comes before any change of state, so it can be done again.
func (t *trainer) observe(ctx context.Context) error {
	if t.Observed == t.Step {
		return nil
	}
	if t.watches(t.Step) {
		if err := t.learner.pull(); err != nil {
			return err
		}
	}
	job, last := t.job, t.Step == t.course.steps
	if job.Keep != nil && t.due(job.KeepEvery) {
		if err := job.Keep(t.Step, t.layout.Export(t.weights)); err != nil {
			return err
		}
	}
	var metrics map[string]float64
	improved, stop := false, false
	if job.Stopping != nil && (last || t.due(job.Stopping.Every)) {
		loss, err := t.holdoutLoss(ctx)
		if err != nil {
			return err
		}
		metrics = map[string]float64{HoldoutLoss: loss}
		improved = t.BestStep == 0 || loss < t.BestLoss
		stop = !improved && t.Step-t.BestStep >= job.Stopping.Patience
	}
	if job.Monitor != nil && (last || stop || t.due(job.MonitorEvery)) {
		var err error
		if metrics, err = t.monitor(metrics); err != nil {
			return err
		}
	}

	t.Observed, t.Stopped = t.Step, stop
	if improved {
		t.BestStep, t.BestLoss = t.Step, metrics[HoldoutLoss]
		copy(t.best, t.weights)
	}
	if last || metrics != nil || t.Step == 1 || t.due(ceilDiv(t.course.steps, historyRows)) {
		t.History = append(t.History, Record{t.Step, ceilDiv(t.Step, t.course.epoch), t.Loss.take(), t.Rate, metrics})
	}
	return nil
}

func (t *trainer) due(every int) bool { return isMultiple(t.Step, every) }

func isMultiple(step, every int) bool { return every > 0 && step%every == 0 }

// watches says whether observe looks at the weights after a step.
func (t *trainer) watches(step int) bool {
	job := t.job
	return step == t.course.steps || job.Keep != nil && isMultiple(step, job.KeepEvery) ||
		job.Stopping != nil && isMultiple(step, job.Stopping.Every) || job.Monitor != nil && isMultiple(step, job.MonitorEvery)
}

// monitor adds the Monitor hook's finite results to metrics, which may be nil.
func (t *trainer) monitor(metrics map[string]float64) (map[string]float64, error) {
	model := newModel(t.layout, slices.Clone(t.weights), t.job.Device)
	defer model.executor.close()
	measured, err := t.job.Monitor(t.Step, model)
	for name, value := range measured {
		if metrics == nil && finite(value) {
			metrics = map[string]float64{}
		}
		if finite(value) {
			metrics[name] = value
		}
	}
	return metrics, err
}

// holdoutLoss is the mean training loss of the held-out rows.
func (t *trainer) holdoutLoss(ctx context.Context) (float64, error) {
	c := t.course
	if t.holdout == nil {
		t.holdout = newTable(t.job.Task, int(c.holdout))
		if err := t.holdout.load(ctx, t.job.Data, c.rows, c.rows+c.holdout, 0); err != nil {
			return 0, err
		}
	}
	var total mean
	b := batch{table: t.holdout, window: c.window}
	for row, last := 0, int(c.holdout)-c.window; row <= last; {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		for b.starts = b.starts[:0]; len(b.starts) < c.examples && row <= last; row += c.window {
			b.starts = append(b.starts, row)
		}
		loss, err := t.learner.evaluate(b)
		if err != nil {
			return 0, err
		}
		total.merge(loss)
	}
	if !finite(total.Sum) {
		return 0, &DivergedError{t.Step}
	}
	return total.value(), nil
}
