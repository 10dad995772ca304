package graph

import (
	"cmp"
	"math"
	"slices"

	"gorgonia.org/tensor"

	"github.com/sieveline/sieveline/train/ops"
)

// Plan is a graph in running order, with a place for every value. It never changes, so any number of
// goroutines can bind it.
type Plan struct {
	buffers   []*Buffer
	ofNode    map[Node]*Buffer
	steps     []Step
	backwards int // the first step of the backward pass
	arena     int
}

const forever = math.MaxInt

// Compile plans the whole graph. Inputs and the given nodes keep their values after a run, and all
// other values share memory where their lives do not overlap.
func (g *Graph) Compile(keep ...Node) *Plan {
	// A node is made after its children, so the order of making is topological. Unlike other such
	// orders it also keeps each value close to its use, and the forward pass before the backward one.
	nodes := slices.SortedFunc(slices.Values(g.expr.AllNodes()), func(a, b Node) int { return cmp.Compare(a.ID(), b.ID()) })
	p := &Plan{ofNode: map[Node]*Buffer{}}
	uses := map[Node]*Use{}
	for _, node := range nodes {
		children := g.children(node)
		switch op := node.Op().(type) {
		case nil:
			p.addLeaf(node, g.offsets)
		case forward:
			uses[node] = p.addForward(node, op.op, children)
			p.backwards = len(p.steps)
		case backward:
			uses[node] = uses[children[len(children)-2]]
			p.addBackward(uses[node], p.ofNode[children[len(children)-1]])
		case part:
			p.ofNode[node] = uses[children[0]].InGrads[op.input]
		default:
			p.addGradientSum(node, children)
		}
	}
	for _, node := range keep {
		p.ofNode[node].last = forever
	}
	p.placeInArena(g.Fusible)
	return p
}

func (p *Plan) newBuffer(shape ops.Shape) *Buffer {
	b := &Buffer{Shape: shape, first: len(p.steps), last: len(p.steps)}
	p.buffers = append(p.buffers, b)
	return b
}

func (p *Plan) addStep(s Step, reads ...*Buffer) {
	for _, b := range reads {
		b.last = max(b.last, len(p.steps))
	}
	p.steps = append(p.steps, s)
}

func (p *Plan) addLeaf(node Node, offsets map[Node]int) {
	b := p.newBuffer(ShapeOf(node))
	b.first, b.last = 0, forever
	if offset, ok := offsets[node]; ok {
		b.Home, b.Offset = InWeights, offset
	} else if node.Dtype() == tensor.Int32 {
		b.Home = InIndices
	}
	p.ofNode[node] = b
}

func (p *Plan) addForward(node Node, op ops.Op, children []Node) *Use {
	u := &Use{Op: op, Out: p.newBuffer(ShapeOf(node))}
	for _, child := range children {
		u.In = append(u.In, p.ofNode[child])
	}
	p.ofNode[node] = u.Out
	p.addStep(Step{Use: u}, u.In...)
	return u
}

func (p *Plan) addBackward(u *Use, outGrad *Buffer) {
	u.OutGrad, u.InGrads = outGrad, make([]*Buffer, len(u.In))
	for i, in := range u.In {
		if writesGradient(u.Op, i) {
			u.InGrads[i] = p.newBuffer(in.Shape)
		}
		if u.Op.Roles()[i] == ops.Parameter {
			u.InGrads[i].Home, u.InGrads[i].Offset = InGradients, in.Offset
		}
	}
	p.addStep(Step{u, true}, append([]*Buffer{u.Out, outGrad}, u.In...)...)
}

// addGradientSum plans the only op of Gorgonia's own, the sum of the gradients of a value that has
// several uses. A parameter needs none, since every kernel adds to the same gradient.
func (p *Plan) addGradientSum(node Node, terms []Node) {
	if first := p.ofNode[terms[0]]; first.Home == InGradients {
		p.ofNode[node] = first
		return
	}
	p.addForward(node, ops.Sum{}, terms)
}

// placeInArena gives each buffer the lowest offset that is free for all its life.
func (p *Plan) placeInArena(fusible bool) {
	margin := 0
	if fusible {
		margin = 1
	}
	var placed []*Buffer // by offset
	for _, b := range p.buffers {
		if b.Home != InArena {
			continue
		}
		for _, other := range placed {
			if other.first-margin <= b.last && b.first-margin <= other.last && other.Offset < b.Offset+b.Shape.Size() {
				b.Offset = max(b.Offset, Aligned(other.Offset+other.Shape.Size()))
			}
		}
		at, _ := slices.BinarySearchFunc(placed, b.Offset, func(x *Buffer, offset int) int { return cmp.Compare(x.Offset, offset) })
		placed = slices.Insert(placed, at, b)
		p.arena = max(p.arena, b.Offset+b.Shape.Size())
	}
}

// Aligned rounds a count of floats up to whole cache lines.
func Aligned(floats int) int { return (floats + 15) &^ 15 }
