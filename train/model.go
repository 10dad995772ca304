package train

import (
	"fmt"

	"github.com/sieveline/sieveline/train/nets"
)

// Model is a network with its weights. Any number of goroutines may share it, each with its own Predictor.
type Model struct {
	layout   *nets.Layout
	device   Device
	executor executor
	batch    int
	// prepare fills in the part of a Predictor that suits the kind of network.
	prepare func(*Predictor)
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
	m := newModel(layout, flat, device)
	return m, m.executor.err()
}

func newModel(layout *nets.Layout, weights []float32, device Device) *Model {
	m := &Model{layout: layout, device: device, executor: device.newExecutor(layout, weights), batch: 1}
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

// Batch is the number of rows that a predictor computes at once. A call with a multiple of it wastes no work.
func (m *Model) Batch() int { return m.batch }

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
	m.prepare(p)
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
	return p.model.executor.err()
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
	return p.model.executor.err()
}

func (m *Model) planRows() func(*Predictor) {
	b := m.executor.newBuilder()
	m.batch = m.executor.sizes().rows
	whole := stage{in: b.Features(m.batch), out: b.Logits(m.batch)}
	whole.plan = b.Compile(whole.out)
	return func(p *Predictor) {
		s := m.executor.bind(p, whole)[0]
		p.classify = func(features []int32, logits []float32) {
			for len(logits) > 0 {
				features = features[copy(s.in.Ints, features):]
				s.forward()
				logits = logits[copy(logits, s.out.Floats):]
			}
		}
	}
}
