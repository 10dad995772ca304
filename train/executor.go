package train

import (
	"github.com/sieveline/sieveline/train/graph"
	"github.com/sieveline/sieveline/train/nets"
	"github.com/sieveline/sieveline/train/ops"
)

// executor runs the forward passes of one model on one device, for any number of predictors.
type executor interface {
	sizes() batchSizes
	newBuilder() *nets.Builder
	// bind gives a predictor some stages, with memory of their own.
	bind(p *Predictor, stages ...stage) []boundStage
	// err is the first failure of any stage. After it, outputs mean nothing.
	err() error
	// close releases the device's memory without waiting for the garbage collector.
	close()
}

// batchSizes is how many rows to run at once through a whole network, and through the two parts of a Windowed one.
type batchSizes struct{ rows, embedRows, headRows int }

// stage is a planned graph with one input and at most one output for the host.
type stage struct {
	plan    *graph.Plan
	in, out graph.Node
	// carried maps other inputs to the nodes of the stage before, whose memory they share.
	carried map[graph.Node]graph.Node
}

// boundStage is a stage that is ready to run. It always runs in full, so that a row is rounded alike
// in any call, and rows that the caller has not filled hold valid values from before.
type boundStage struct {
	in, out *ops.Tensor
	forward func()
}

type hostExecutor struct {
	layout     *nets.Layout
	weights    []float32
	newBackend func() ops.Backend
}

func (h hostExecutor) sizes() batchSizes {
	rows := shardSize(h.layout)
	return batchSizes{rows: rows, embedRows: min(16, rows*nets.Window(h.layout.Config)), headRows: 256}
}

func (h hostExecutor) bind(_ *Predictor, stages ...stage) (bound []boundStage) {
	var before *graph.Program
	backend := h.newBackend()
	for _, s := range stages {
		program := s.plan.Bind(backend, h.weights)
		for to, from := range s.carried {
			program.Tensor(to).Floats = before.Tensor(from).Floats
		}
		bound, before = append(bound, boundStage{program.Tensor(s.in), program.Tensor(s.out), program.Forward}), program
	}
	return bound
}

func (h hostExecutor) newBuilder() *nets.Builder { return h.layout.NewBuilder() }
func (hostExecutor) err() error                  { return nil }
func (hostExecutor) close()                      {}
