package train

import (
	"fmt"

	"github.com/sieveline/sieveline/train/graph"
	"github.com/sieveline/sieveline/train/nets"
	"github.com/sieveline/sieveline/train/ops"
)

// Model is a network with its weights. Any number of goroutines may share it, each with its own Predictor.
type Model struct {
	layout  *nets.Layout
	weights []float32
	device  Device
	// prepare fills in the part of a Predictor that suits the kind of network.
	prepare func(*Predictor, ops.Backend)
}

// NewModel loads weights into a network.
func NewModel(network nets.Config, task nets.Task, weights []Tensor, device Device) (*Model, error) {
	layout, err := nets.NewLayout(network, task)
	if err != nil {
		return nil, err
	}
	flat, err := layout.Import(weights)
	if err != nil {
		return nil, err
	}
	return newModel(layout, flat, device), nil
}

func newModel(layout *nets.Layout, weights []float32, device Device) *Model {
	m := &Model{layout: layout, weights: weights, device: device}
	switch net := layout.Config.(type) {
	case nets.Windowed:
		m.prepare = m.planWindows(net)
	case nets.Generator:
		m.prepare = m.planDecoding(net)
	default:
		m.prepare = m.planRows()
	}
	return m
}

// Window is the number of consecutive rows that the model classifies together.
func (m *Model) Window() int { return nets.Window(m.layout.Config) }

// Predictor runs a model on the calling goroutine. A row's result depends only on its own window: not on
// how rows are split among calls or predictors.
type Predictor struct {
	model    *Model
	classify func(features []int32, logits []float32)
	decoder  *decoder
}

// NewPredictor allocates the buffers of one goroutine, which are worth reusing over many calls.
func (m *Model) NewPredictor() *Predictor {
	p := &Predictor{model: m}
	m.prepare(p, m.device.newBackend())
	return p
}

// Logits classifies rows of features, a whole number of windows, and writes Output.Logits() values for each.
func (p *Predictor) Logits(features []int32, logits []float32) error {
	task := p.model.layout.Task
	rows := len(features) / task.Input.Columns()
	if p.classify == nil || rows%p.model.Window() != 0 || len(logits) != rows*task.Output.Logits() {
		return fmt.Errorf("this model cannot turn %d rows into %d logits", rows, len(logits))
	}
	if err := checkRows(task, 0, features, nil); err != nil {
		return err
	}
	p.classify(features, logits)
	return nil
}

// Decode writes the greedy answer to each row of features as Output.Length tokens, padded with the end
// token. It also writes the probability that the model gives to each row's label, padded likewise.
func (p *Predictor) Decode(features, labels, answers []int32, labelProbabilities []float64) error {
	task := p.model.layout.Task
	rows := len(features) / task.Input.Columns()
	if p.decoder == nil || len(labels) != rows*task.Output.Length || len(answers) != len(labels) || len(labelProbabilities) != rows {
		return fmt.Errorf("this model cannot turn %d rows into %d tokens", rows, len(answers))
	}
	if err := checkRows(task, 0, features, labels); err != nil {
		return err
	}
	p.decoder.decode(features, labels, answers, labelProbabilities)
	return nil
}

// stage is a planned graph with one input and one output.
type stage struct {
	plan    *graph.Plan
	in, out graph.Node
}

// boundStage is a stage that is ready to run. It always runs in full, so that a row is rounded alike
// in any call, and rows that the caller has not filled hold valid values from before.
type boundStage struct {
	*graph.Program
	in, out *ops.Tensor
}

func (s stage) bind(backend ops.Backend, weights []float32) boundStage {
	program := s.plan.Bind(backend, weights)
	return boundStage{program, program.Tensor(s.in), program.Tensor(s.out)}
}

func (m *Model) planRows() func(*Predictor, ops.Backend) {
	b, rows := m.layout.NewBuilder(), shardSize(m.layout)
	whole := stage{in: b.Features(rows), out: b.Logits(rows)}
	whole.plan = b.Compile(whole.out)
	return func(p *Predictor, backend ops.Backend) {
		s := whole.bind(backend, m.weights)
		p.classify = func(features []int32, logits []float32) {
			for len(logits) > 0 {
				features = features[copy(s.in.Ints, features):]
				s.Forward()
				logits = logits[copy(logits, s.out.Floats):]
			}
		}
	}
}
