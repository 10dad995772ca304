package train

import (
	"github.com/sieveline/sieveline/train/graph"
	"github.com/sieveline/sieveline/train/nets"
	"github.com/sieveline/sieveline/train/ops"
)

const pieceRows = 8

// pieces is the engine for a batch of too few windows to make shards of. Embed is most of the work and
// takes each row on its own, so it runs forward in pieces of a few rows, Classify runs forward and
// backward on the whole batch, and then the pieces run backward. Each piece has its own lane.
type pieces struct {
	lanes    [][]float32
	pieces   []piece
	features []int32

	head      *graph.Program
	objective objective

	runForward, runBackward func(worker, piece int)
}

// piece is a run of rows. It reads its features and its output's gradient in place.
type piece struct {
	*graph.Program
	out     *ops.Tensor
	vectors []float32 // its rows of the head's input
}

func newPieces(j *Job, l *nets.Layout, c course, weights []float32) *pieces {
	net, rows, columns := j.Network.(nets.Windowed), c.examples*c.window, j.Task.Input.Columns()
	p := &pieces{lanes: newLanes(l, ceilDiv(rows, pieceRows)), features: make([]int32, rows*columns)}
	p.runForward, p.runBackward = p.forward, p.backward

	b := l.NewBuilder()
	width := graph.ShapeOf(net.Embed(b, b.Features(1))).Cols
	b = l.NewBuilder()
	vectors := b.Floats("vectors", ops.Shape{Rows: rows, Cols: width})
	p.objective = newObjective(b, net.Classify(b, vectors), j.ClassWeights)
	p.head = b.Compile(p.objective.loss, vectors.Deriv()).Bind(j.Device.newBackend(), weights)

	for i := range p.lanes {
		lo, hi := ceilDiv(i*rows, len(p.lanes)), ceilDiv((i+1)*rows, len(p.lanes))
		b = l.NewBuilder()
		features := b.Features(hi - lo)
		out := net.Embed(b, features)
		seed := b.Differentiate(out)
		program := b.Compile(out).Bind(j.Device.newBackend(), weights)
		program.Tensor(features).Ints = p.features[lo*columns : hi*columns]
		program.Tensor(seed).Floats = p.head.Tensor(vectors.Deriv()).Floats[lo*width : hi*width]
		p.pieces = append(p.pieces, piece{program, program.Tensor(out), p.head.Tensor(vectors).Floats[lo*width : hi*width]})
	}
	return p
}

func (p *pieces) gradients() [][]float32 { return p.lanes }

func (p *pieces) loss(t *team, b batch, learning bool) mean {
	b.gatherFeatures(p.features)
	t.run(len(p.pieces), p.runForward)
	if !learning {
		return p.objective.run(p.head, b, nil)
	}
	loss := p.objective.run(p.head, b, p.lanes[0])
	t.run(len(p.pieces), p.runBackward)
	return loss
}

func (p *pieces) forward(_, i int) {
	p.pieces[i].Forward()
	copy(p.pieces[i].vectors, p.pieces[i].out.Floats)
}

func (p *pieces) backward(_, i int) { p.pieces[i].Backward(p.lanes[i]) }
