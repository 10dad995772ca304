//go:build gpu

package train

import (
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/sieveline/sieveline/train/cuda"
	"github.com/sieveline/sieveline/train/nets"
	"github.com/sieveline/sieveline/train/ops"
)

// gpuBatchRows is the most rows that the card predicts at once.
var gpuBatchRows = 8192

type gpuExecutor struct {
	layout  *nets.Layout
	weights *cuda.Weights
	// failure is the model's and not one predictor's, because predictors share what they remember.
	failure atomic.Pointer[error]

	mutex   sync.Mutex
	closers []func()
}

func (g gpu) newExecutor(l *nets.Layout, weights []float32, precision ops.Precision) executor {
	e := &gpuExecutor{layout: l, weights: g.at(precision).NewWeights(weights)}
	e.note(e.weights.Err())
	closeWith(e, e, e.weights.Close)
	return e
}

// closeWith releases something when its owner is garbage, or when the executor closes if that is sooner.
func closeWith[T any](e *gpuExecutor, owner *T, release func()) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.closers = append(e.closers, release)
	runtime.AddCleanup(owner, func(release func()) { release() }, release)
}

// sizes are powers of two, which divide a table's record batches. A large network gets 32 examples if they
// fit, since fewer would leave most of the card idle.
func (e *gpuExecutor) sizes() batchSizes {
	each := e.layout.Activations
	examples := 1 << (bits.Len(uint(max(1<<26/each, min(32, 1<<29/each)))) - 1)
	rows := min(examples*nets.Window(e.layout.Config), gpuBatchRows)
	return batchSizes{rows: rows, embedRows: ceilDiv(rows, 8), headRows: ceilDiv(rows, 2)}
}

func (e *gpuExecutor) bind(p *Predictor, stages ...stage) (bound []boundStage) {
	predictor := e.weights.NewPredictor()
	closeWith(e, p, predictor.Close)
	for _, s := range stages {
		in, out, run := predictor.Bind(s.plan, s.in, s.out, s.carried)
		bound = append(bound, boundStage{in, out, func() { e.note(run()) }})
	}
	e.note(predictor.Err())
	return bound
}

func (e *gpuExecutor) note(err error) {
	if err != nil {
		e.failure.CompareAndSwap(nil, new(err))
	}
}

func (e *gpuExecutor) err() error {
	if failure := e.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (e *gpuExecutor) newBuilder() *nets.Builder { return fusibleBuilder(e.layout) }

func (e *gpuExecutor) close() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, release := range e.closers {
		release()
	}
}
