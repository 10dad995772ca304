package train

import (
	"math"
	"time"

	"github.com/sieveline/sieveline/train/nets"
)

// parameters are the flat vectors that steps change. Only AdamW has the two moments.
type parameters struct{ weights, mean, square []float32 }

// learner takes a job's steps on one device. A device that runs beside the host may have several under way,
// and may keep its own copy of the parameters.
type learner interface {
	// depth is the most steps that may have begun and not finished.
	depth() int
	// begin starts a step, counted from 1. It is done with the batch when it returns.
	begin(b batch, step int, rate float64, threads int) error
	// finish waits for the oldest step and returns its mean loss, which is not finite if its gradient is not.
	finish() (loss float64, err error)

	// The rest need every step to have finished.

	// evaluate returns a batch's summed loss.
	evaluate(b batch) (mean, error)
	// pull brings the host's parameters up to date.
	pull() error
	close()
}

// hostLearner runs each step to its end as it begins, on the host's own parameters.
type hostLearner struct {
	team      *team
	governor  governor
	engine    engine
	optimiser *optimiser
	loss      float64
}

func newHostLearner(j *Job, l *nets.Layout, c course, p parameters) *hostLearner {
	engine := newEngine(j, l, c, p.weights)
	return &hostLearner{team: newTeam(), engine: engine, optimiser: newOptimiser(j, l, p, engine.gradients())}
}

func (h *hostLearner) begin(b batch, step int, rate float64, threads int) error {
	h.team.resize(h.governor.threads(threads))
	started := time.Now()
	total := h.engine.loss(h.team, b, true)
	if h.loss = total.value(); finite(h.loss) && !h.optimiser.update(h.team, b, total.Count, step, rate) {
		h.loss = math.NaN()
	}
	h.governor.observe(time.Since(started))
	return nil
}

func (h *hostLearner) depth() int                     { return 1 }
func (h *hostLearner) finish() (float64, error)       { return h.loss, nil }
func (h *hostLearner) evaluate(b batch) (mean, error) { return h.engine.loss(h.team, b, false), nil }
func (h *hostLearner) pull() error                    { return nil }
func (h *hostLearner) close()                         { h.team.stop() }
