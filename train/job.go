// Package train fits the networks of package nets to rows of integer features, and predicts with them.
//
// Randomness is a function of the seed and the step, and every sum has a fixed order. So on one kind
// of processor a job gives the same bytes at any thread count, whether or not it was interrupted.
package train

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/sieveline/sieveline/train/nets"
)

// Tensor is a named array of weights.
type Tensor = nets.Tensor

// Source is a table of training rows.
type Source interface {
	Rows() int64
	// Load passes rows lo to hi, half-open, to receive: in order, in chunks of any size, and row-major with
	// Input.Columns() features and Output.Labels() labels for each. Several goroutines may call it at once.
	Load(ctx context.Context, lo, hi int64, receive func(features, labels []int32) error) error
}

// Job is everything that decides the result of training, with the means to run and to watch it.
type Job struct {
	Network nets.Config
	Task    nets.Task
	Recipe  nets.Recipe
	Data    Source
	Seed    uint64
	// ClassWeights, if not nil, multiplies the loss of each class. A positive weight w is {1, w}.
	ClassWeights []float64
	// Initial, if not nil, replaces the random weights that training starts from.
	Initial []Tensor
	// Stopping, if not nil, ends training early.
	Stopping *Stopping

	// Device comes from OpenDevice.
	Device Device
	// Threads is asked before each step how many threads to use. Nil means one.
	Threads func() int
	// Resume, if not nil, is a checkpoint of this same job to go on from.
	Resume *Checkpoint
	Hooks
}

// Stopping holds out the last training rows, stops when their loss no longer falls, and makes the
// weights with the lowest such loss the result.
type Stopping struct {
	Holdout  float64 `json:"holdout" required:"true" short:"scalar" min:"0" max:"0.5" doc:"The share of the training rows, at their end, that is held out."`
	Every    int     `json:"every" min:"1" doc:"Steps between measurements of the held-out loss."`
	Patience int     `json:"patience" min:"1" doc:"Training stops when the held-out loss has not improved for this many steps."`
}

// DefaultStopping returns the usual settings of early stopping.
func DefaultStopping() *Stopping { return &Stopping{Holdout: 0.05, Every: 100, Patience: 500} }

// Hooks watch training without steering it. Each may be nil. They run between steps on Fit's goroutine,
// and an error from one ends the job.
type Hooks struct {
	// Progress is called after each step, with the latest history row's loss.
	Progress func(step, steps int, loss float64)

	// Monitor measures the model after every MonitorEvery steps, and after the last. Its finite
	// results join the history. The model is valid only during the call.
	Monitor      func(step int, model *Model) (map[string]float64, error)
	MonitorEvery int

	// Keep receives the weights after every KeepEvery steps. A resumed job may repeat a call.
	Keep      func(step int, weights []Tensor) error
	KeepEvery int

	// Save receives a checkpoint when SaveDue says so and when the context ends, once the steps under way have finished.
	Save    func(*Checkpoint) error
	SaveDue func() bool
}

// Result is a finished job.
type Result struct {
	Weights []Tensor
	// Step is the step after which the weights were taken: the last, or the best under Stopping.
	Step    int
	History []Record
}

// Record is one row of the history. There are about 200, and one for each measurement.
type Record struct {
	Step  int     `json:"step"`
	Epoch int     `json:"epoch"` // from 1
	Loss  float64 `json:"loss"`  // the mean over the steps since the previous row
	Rate  float64 `json:"rate"`
	// Metrics holds Monitor's results and HoldoutLoss, at the steps that measured them.
	Metrics map[string]float64 `json:"metrics,omitempty"`
}

// HoldoutLoss is the name, among a Record's metrics, of the loss that Stopping watches.
const HoldoutLoss = "holdout_loss"

// DivergedError reports a loss, a gradient or a weight that is no longer finite.
type DivergedError struct{ Step int }

func (e *DivergedError) Error() string {
	return fmt.Sprintf("training diverged at step %d: its values are no longer finite", e.Step)
}

// Limits on a recipe, beyond which a job is refused.
const (
	MaxBatch = 1 << 20
	MaxSteps = 1 << 40
)

// Check says why the job cannot run on a table of so many rows, if it cannot, and otherwise gives its
// number of steps. It does not use Data.
func (j *Job) Check(rows int64) (steps int, err error) {
	_, c, err := j.plan(rows)
	return c.steps, err
}

// course is the extent of a job.
type course struct {
	rows, holdout    int64 // the rows that are trained on, and those after them that are held out
	window, examples int   // rows in an example, and examples in a step
	epoch, steps     int   // steps in an epoch, and in all
}

func (j *Job) plan(rows int64) (*nets.Layout, course, error) {
	layout, err := nets.NewLayout(j.Network, j.Task)
	if err == nil {
		err = j.checkSettings()
	}
	if err != nil {
		return nil, course{}, err
	}
	c := course{rows: rows, window: nets.Window(j.Network), steps: j.Recipe.Steps}
	window := int64(c.window)
	if j.Stopping != nil {
		c.holdout = min(int64(j.Stopping.Holdout*float64(rows)), holdoutBytes/rowBytes(j.Task))
		if c.rows -= c.holdout; c.holdout < window {
			return nil, c, fmt.Errorf("early stopping would hold out %d of %d rows, and needs at least %d; raise holdout", c.holdout, rows, window)
		}
	}
	if c.rows < window {
		return nil, c, fmt.Errorf("there are %d training rows, and one example takes %d; train on more rows", c.rows, window)
	}
	c.examples = int(min(max(1, (int64(j.Recipe.Batch)+window/2)/window), c.rows/window))
	c.epoch = max(1, int(math.Round(j.Recipe.Resample*float64(c.rows)))/(c.examples*c.window))
	if c.steps > MaxSteps || c.steps == 0 && j.Recipe.Epochs > MaxSteps/c.epoch {
		return nil, c, fmt.Errorf("training would take more than the limit of %d steps", MaxSteps)
	}
	if c.steps == 0 {
		c.steps = j.Recipe.Epochs * c.epoch
	}
	return layout, c, nil
}

func (j *Job) checkSettings() error {
	switch r := j.Recipe; {
	case r.Batch < 1 || r.Batch > MaxBatch:
		return fmt.Errorf("batch is %d, and must be from 1 to %d", r.Batch, MaxBatch)
	case !(r.Resample > 0 && r.Resample <= 1):
		return fmt.Errorf("resample is %g, and must be above 0 and at most 1", r.Resample)
	case r.Steps < 0 || r.Steps == 0 && r.Epochs < 1:
		return errors.New("steps or epochs must be at least 1")
	case !(r.Optimizer.Rate > 0):
		return fmt.Errorf("the optimizer's rate is %g, and must be above 0", r.Optimizer.Rate)
	case j.ClassWeights != nil && j.Task.Output.Length > 0:
		return errors.New("class weights do not apply to a target that is a sequence of tokens")
	case j.ClassWeights != nil && len(j.ClassWeights) != j.Task.Output.Classes:
		return fmt.Errorf("there are %d class weights for %d classes", len(j.ClassWeights), j.Task.Output.Classes)
	}
	for _, weight := range j.ClassWeights {
		if !(weight > 0 && weight <= math.MaxFloat32) {
			return fmt.Errorf("a class weight is %g, and must be above 0 and finite", weight)
		}
	}
	return nil
}
