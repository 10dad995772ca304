//go:build gpu

package train

import (
	"math"
	"slices"

	"github.com/sieveline/sieveline/train/cuda"
	"github.com/sieveline/sieveline/train/nets"
)

// gpuLearner runs a whole batch at once. The card holds the rows' features, so a step sends it only its
// examples' first rows and their labels.
type gpuLearner struct {
	*cuda.Learner
	settings nets.Optimizer
	tables   map[*table]*residentTable
	// counts holds the number of labels of each step under way, in a ring.
	counts          []int
	begun, finished int
}

type residentTable struct {
	cuda.Table
	loads int64
}

func (g gpu) newLearner(j *Job, l *nets.Layout, c course, p parameters) (learner, error) {
	// Short steps need a long queue to ride out the host's pauses. Long ones would only delay an interrupt.
	depth := 64
	if c.examples*l.Activations > 1<<26 {
		depth = 4
	}
	b := fusibleBuilder(l)
	features := b.Features(c.examples * c.window)
	o := newObjective(b, b.Logits(c.examples), j.ClassWeights)
	onCard, err := g.at(j.Device.precision).NewLearner(cuda.Training{
		Plan: b.Compile(o.loss), Features: features, Labels: o.labels, Previous: o.previous, Loss: o.loss, Seed: o.seed,
		Examples: c.examples, Weights: p.weights, Mean: p.mean, Square: p.square,
		Clip: float32(j.Recipe.Optimizer.Clip), ClipEpsilon: clipEpsilon, Depth: depth,
	})
	if err != nil {
		return nil, err
	}
	return &gpuLearner{Learner: onCard, settings: j.Recipe.Optimizer, tables: map[*table]*residentTable{}, counts: make([]int, depth)}, nil
}

// stage brings the card's copy of a batch's table up to date, and writes the batch's labels.
func (g *gpuLearner) stage(b batch) (rows *cuda.Table, labels int) {
	if g.tables[b.table] == nil {
		g.tables[b.table] = &residentTable{}
	}
	resident := g.tables[b.table]
	if loads := b.loads.Load(); resident.loads != loads {
		resident.loads = loads
		g.Load(&resident.Table, b.features.bytes(), bytesFor(slices.Max(b.task.Input.Values)))
	}
	return &resident.Table, b.gatherLabels(g.Next())
}

func (g *gpuLearner) begin(b batch, step int, rate float64, _ int) error {
	rows, labels := g.stage(b)
	g.counts[g.begun%len(g.counts)] = labels
	g.begun++
	rule := adamAt(g.settings, step, rate, 1/float64(labels))
	if g.settings.Kind != nets.AdamW {
		rule.Step = float32(rate)
	}
	return g.Begin(rows, b.starts, rule)
}

func (g *gpuLearner) finish() (float64, error) {
	loss, squares, err := g.Finish()
	if !finite(squares) {
		loss = math.NaN()
	}
	labels := g.counts[g.finished%len(g.counts)]
	g.finished++
	return loss / float64(labels), err
}

func (g *gpuLearner) evaluate(b batch) (mean, error) {
	rows, labels := g.stage(b)
	loss, err := g.Evaluate(rows, b.starts)
	return mean{loss, labels}, err
}

func (g *gpuLearner) depth() int  { return len(g.counts) }
func (g *gpuLearner) pull() error { return g.Pull() }
func (g *gpuLearner) close()      { g.Close() }
