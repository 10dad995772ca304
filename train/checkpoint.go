package train

import (
	"fmt"
	"slices"
	"strings"
)

// Checkpoint is all that a job needs to go on as if it had never stopped.
type Checkpoint struct {
	// Tensors holds the weights, the optimiser's moments and the best weights so far, each name with
	// a prefix that says which.
	Tensors []Tensor
	State   State
}

// State is the part of a checkpoint that is not tensors. It survives JSON exactly.
type State struct {
	// Step is the number of steps taken.
	Step int `json:"step"`

	Observed int      `json:"observed"`
	Rate     float64  `json:"rate"`
	Loss     mean     `json:"loss"` // since the last row of the history
	Plateau  plateau  `json:"plateau"`
	BestStep int      `json:"best_step"`
	BestLoss float64  `json:"best_loss"`
	Stopped  bool     `json:"stopped"`
	History  []Record `json:"history"`
}

// vector is a flat vector with the prefix of its tensors' names.
type vector struct {
	prefix string
	values []float32
}

func (t *trainer) vectors() []vector {
	all := []vector{{"weights/", t.weights}, {"mean/", t.mean}, {"square/", t.square}, {"best/", t.best}}
	return slices.DeleteFunc(all, func(v vector) bool { return v.values == nil })
}

func (t *trainer) save() error {
	if err := t.learner.pull(); err != nil {
		return err
	}
	c := &Checkpoint{State: t.State}
	c.State.History = slices.Clone(t.History)
	for _, v := range t.vectors() {
		for _, tensor := range t.layout.Export(v.values) {
			tensor.Name = v.prefix + tensor.Name
			c.Tensors = append(c.Tensors, tensor)
		}
	}
	return t.job.Save(c)
}

func (t *trainer) restore(c *Checkpoint) error {
	if c.State.Step < 1 || c.State.Step > t.course.steps {
		return fmt.Errorf("the checkpoint is at step %d, and the job has %d steps", c.State.Step, t.course.steps)
	}
	t.State = c.State
	t.History = slices.Clone(t.History)
	for _, v := range t.vectors() {
		var tensors []Tensor
		for _, tensor := range c.Tensors {
			if name, ok := strings.CutPrefix(tensor.Name, v.prefix); ok {
				tensor.Name = name
				tensors = append(tensors, tensor)
			}
		}
		values, err := t.layout.Import(tensors)
		if err != nil {
			return fmt.Errorf("the checkpoint does not fit the job: %w", err)
		}
		copy(v.values, values)
	}
	return nil
}
