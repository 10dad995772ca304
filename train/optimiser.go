package train

import (
	"math"
	"slices"

	"github.com/sieveline/sieveline/train/nets"
	"github.com/sieveline/sieveline/train/ops"
)

// PyTorch's defaults.
const (
	beta1       = 0.9
	beta2       = 0.999
	adamEpsilon = 1e-8
	clipEpsilon = 1e-6
)

const (
	spanFloats     = 1 << 13 // a span of every lane fits the cache at once
	parallelFloats = 1 << 18 // less work than this is not worth sharing
)

// span is a range of the flat vectors.
type span struct{ lo, hi int }

// optimiser sums the lanes' gradients, clips them and updates the weights, in spans that never depend
// on the number of threads. It leaves every lane zero.
type optimiser struct {
	nets.Optimizer
	parameters
	lanes    [][]float32
	backends []ops.Backend // by worker

	// Plain SGD leaves a weight without a gradient alone, so of the lookup tables it visits only the rows
	// that the batch read. Their spans follow the fixed ones.
	lookups []nets.Lookup
	visited map[int]bool
	fixed   int
	spans   []span

	norms           []float64 // squared, by span
	sgd             ops.SGD
	adam            ops.AdamW
	runSum, runStep func(worker, span int)
}

func newOptimiser(j *Job, l *nets.Layout, p parameters, lanes [][]float32) *optimiser {
	o := &optimiser{Optimizer: j.Recipe.Optimizer, parameters: p, lanes: lanes}
	o.runSum, o.runStep = o.sumSpan, o.stepSpan
	for range maxLanes {
		o.backends = append(o.backends, j.Device.newBackend())
	}
	if o.Kind != nets.AdamW && o.WeightDecay == 0 {
		o.lookups, o.visited = l.Lookups, map[int]bool{}
	}
	at := 0
	for _, table := range o.lookups {
		o.cover(at, table.Offset)
		at = table.Offset + table.Size()
	}
	o.cover(at, l.Size)
	o.fixed = len(o.spans)
	return o
}

func (o *optimiser) cover(lo, hi int) {
	for ; lo < hi; lo += spanFloats {
		o.spans = append(o.spans, span{lo, min(lo+spanFloats, hi)})
	}
}

func (o *optimiser) coverLookups(b batch) {
	o.spans = o.spans[:o.fixed]
	clear(o.visited)
	for _, table := range o.lookups {
		for _, start := range b.starts {
			for row := start; row < start+b.window; row++ {
				read := b.features.get(row*b.task.Input.Columns() + table.Column)
				if lo := table.Offset + read*table.Cols; !o.visited[lo] {
					o.visited[lo] = true
					o.cover(lo, lo+table.Cols)
				}
			}
		}
	}
}

// update takes a step, counted from 1, along the mean gradient of a batch with so many labels. It reports
// false, and leaves the weights alone, if the gradient is not finite.
func (o *optimiser) update(t *team, b batch, labels, step int, rate float64) bool {
	o.coverLookups(b)
	o.norms = slices.Grow(o.norms[:0], len(o.spans))[:len(o.spans)]
	o.each(t, o.runSum)
	var squares float64
	for _, norm := range o.norms {
		squares += norm
	}
	if !finite(squares) {
		return false
	}
	scale := 1 / float64(labels)
	if o.Clip > 0 {
		scale *= min(1, o.Clip/(scale*math.Sqrt(squares)+clipEpsilon))
	}
	o.adam = adamAt(o.Optimizer, step, rate, scale)
	o.sgd = ops.SGD{Keep: o.adam.Keep, Step: float32(rate * scale)}
	o.each(t, o.runStep)
	return true
}

// adamAt is the update of a step, counted from 1, whose gradient is to be scaled.
func adamAt(o nets.Optimizer, step int, rate, scale float64) ops.AdamW {
	return ops.AdamW{
		GradScale: float32(scale), Beta1: beta1, Beta2: beta2, Keep: float32(1 - rate*o.WeightDecay), Epsilon: adamEpsilon,
		Step:      float32(rate / (1 - math.Pow(beta1, float64(step)))),
		RootScale: float32(1 / math.Sqrt(1-math.Pow(beta2, float64(step)))),
	}
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func (o *optimiser) each(t *team, task func(worker, span int)) {
	if o.fixed*spanFloats*len(o.lanes) >= parallelFloats {
		t.run(len(o.spans), task)
		return
	}
	for i := range o.spans {
		task(0, i)
	}
}

func (o *optimiser) sumSpan(worker, i int) {
	s, backend := o.spans[i], o.backends[worker]
	total := o.lanes[0][s.lo:s.hi]
	for _, lane := range o.lanes[1:] {
		backend.Drain(total, lane[s.lo:s.hi])
	}
	o.norms[i] = backend.SumSquares(total)
}

func (o *optimiser) stepSpan(worker, i int) {
	s, backend := o.spans[i], o.backends[worker]
	weights, gradients := o.weights[s.lo:s.hi], o.lanes[0][s.lo:s.hi]
	if o.Kind == nets.AdamW {
		backend.AdamW(o.adam, weights, gradients, o.mean[s.lo:s.hi], o.square[s.lo:s.hi])
	} else {
		backend.SGD(o.sgd, weights, gradients)
	}
}
