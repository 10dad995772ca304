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
	buffers   []*buffer
	ofNode    map[Node]*buffer
	steps     []step
	backwards int // the first step of the backward pass
	arena     int
}

// home is the memory that a buffer lies in.
type home int

const (
	inArena home = iota
	inIndices
	inWeights
	inGradients
)

type buffer struct {
	shape  ops.Shape
	home   home
	offset int
	// In the arena, a buffer is in use from one step to another, inclusive.
	first, last int
}

// use is one op with its operands, which a forward and a backward step share.
type use struct {
	op           ops.Op
	in, inGrads  []*buffer
	out, outGrad *buffer
}

type step struct {
	*use
	backward bool
}

const forever = math.MaxInt

// Compile plans the whole graph. Inputs and the given nodes keep their values after a run, and all
// other values share memory where their lives do not overlap.
func (g *Graph) Compile(keep ...Node) *Plan {
	// A node is made after its children, so the order of making is topological. Unlike other such
	// orders it also keeps each value close to its use, and the forward pass before the backward one.
	nodes := slices.SortedFunc(slices.Values(g.expr.AllNodes()), func(a, b Node) int { return cmp.Compare(a.ID(), b.ID()) })
	p := &Plan{ofNode: map[Node]*buffer{}}
	uses := map[Node]*use{}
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
			p.ofNode[node] = uses[children[0]].inGrads[op.input]
		default:
			p.addGradientSum(node, children)
		}
	}
	for _, node := range keep {
		p.ofNode[node].last = forever
	}
	p.placeInArena()
	return p
}

func (p *Plan) newBuffer(shape ops.Shape) *buffer {
	b := &buffer{shape: shape, first: len(p.steps), last: len(p.steps)}
	p.buffers = append(p.buffers, b)
	return b
}

func (p *Plan) addStep(s step, reads ...*buffer) {
	for _, b := range reads {
		b.last = max(b.last, len(p.steps))
	}
	p.steps = append(p.steps, s)
}

func (p *Plan) addLeaf(node Node, offsets map[Node]int) {
	b := p.newBuffer(ShapeOf(node))
	b.first, b.last = 0, forever
	if offset, ok := offsets[node]; ok {
		b.home, b.offset = inWeights, offset
	} else if node.Dtype() == tensor.Int32 {
		b.home = inIndices
	}
	p.ofNode[node] = b
}

func (p *Plan) addForward(node Node, op ops.Op, children []Node) *use {
	u := &use{op: op, out: p.newBuffer(ShapeOf(node))}
	for _, child := range children {
		u.in = append(u.in, p.ofNode[child])
	}
	p.ofNode[node] = u.out
	p.addStep(step{use: u}, u.in...)
	return u
}

func (p *Plan) addBackward(u *use, outGrad *buffer) {
	u.outGrad, u.inGrads = outGrad, make([]*buffer, len(u.in))
	for i, in := range u.in {
		if writesGradient(u.op, i) {
			u.inGrads[i] = p.newBuffer(in.shape)
		}
		if u.op.Roles()[i] == ops.Parameter {
			u.inGrads[i].home, u.inGrads[i].offset = inGradients, in.offset
		}
	}
	p.addStep(step{u, true}, append([]*buffer{u.out, outGrad}, u.in...)...)
}

// addGradientSum plans the only op of Gorgonia's own, the sum of the gradients of a value that has
// several uses. A parameter needs none, since every kernel adds to the same gradient.
func (p *Plan) addGradientSum(node Node, terms []Node) {
	if first := p.ofNode[terms[0]]; first.home == inGradients {
		p.ofNode[node] = first
		return
	}
	p.addForward(node, ops.Sum{}, terms)
}

// placeInArena gives each buffer the lowest offset that is free for all its life.
func (p *Plan) placeInArena() {
	var placed []*buffer // by offset
	for _, b := range p.buffers {
		if b.home != inArena {
			continue
		}
		for _, other := range placed {
			if other.first <= b.last && b.first <= other.last && other.offset < b.offset+b.shape.Size() {
				b.offset = max(b.offset, Aligned(other.offset+other.shape.Size()))
			}
		}
		at, _ := slices.BinarySearchFunc(placed, b.offset, func(x *buffer, offset int) int { return cmp.Compare(x.offset, offset) })
		placed = slices.Insert(placed, at, b)
		p.arena = max(p.arena, b.offset+b.shape.Size())
	}
}

// Aligned rounds a count of floats up to whole cache lines.
func Aligned(floats int) int { return (floats + 15) &^ 15 }
