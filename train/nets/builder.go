package nets

import (
	"github.com/sieveline/sieveline/train/graph"
	"github.com/sieveline/sieveline/train/ops"
)

// Builder writes a network, or one stage of it, into a graph.
type Builder struct {
	*graph.Graph
	Task
	layout      *Layout
	activations int
	lookups     []Lookup
}

// NewBuilder starts an empty graph over the layout's parameters.
func (l *Layout) NewBuilder() *Builder { return &Builder{Graph: graph.New(), Task: l.Task, layout: l} }

// Features is the input that holds the features of some rows.
func (b *Builder) Features(rows int) graph.Node {
	return b.Indices("features", ops.Shape{Rows: rows, Cols: b.Input.Columns()})
}

// Previous is the input that holds, for each token that a Generator is to write, the one before it.
func (b *Builder) Previous(rows int) graph.Node {
	return b.Indices("previous", ops.Shape{Rows: rows, Cols: b.Output.Labels()})
}

// Logits builds the whole network for a number of examples, from Features and, for a Generator, Previous.
func (b *Builder) Logits(examples int) graph.Node {
	features := b.Features(examples * Window(b.layout.Config))
	switch net := b.layout.Config.(type) {
	case Windowed:
		return net.Classify(b, net.Embed(b, features))
	case Generator:
		return net.Decode(b, net.Encode(b, features), b.Previous(examples))
	default:
		return net.(Classifier).Logits(b, features)
	}
}

func (b *Builder) apply(op ops.Op, in ...graph.Node) graph.Node {
	node := graph.Apply(op, in...)
	shape := graph.ShapeOf(node)
	b.activations += shape.Size()
	if attention, ok := op.(ops.Attention); ok {
		b.activations += shape.Rows * attention.Heads * attention.Keys
	}
	return node
}

// parameter declares a parameter, and views it as a matrix with the given number of rows.
func (b *Builder) parameter(p parameter, rows int) graph.Node {
	return b.Parameter(b.layout.place(p), ops.Shape{Rows: rows, Cols: p.size() / rows})
}

func (b *Builder) vector(name string, size int, init initialiser) graph.Node {
	return b.parameter(parameter{name: name, shape: []int{size}, to: size, init: init}, 1)
}

func (b *Builder) table(name string, rows, width int, init initialiser) graph.Node {
	return b.parameter(parameter{name: name, shape: []int{rows, width}, to: rows, init: init}, rows)
}

// weight declares a tensor whose shape starts with its outputs and its inputs, and views it with one row an input.
func (b *Builder) weight(name string, init initialiser, shape ...int) graph.Node {
	return b.parameter(parameter{name: name, shape: shape, to: shape[0], transposed: true, init: init}, shape[1])
}

// lookup is weight for a tensor of which a row of features reads only the input that one column names.
func (b *Builder) lookup(column int, name string, init initialiser, shape ...int) graph.Node {
	node := b.weight(name, init, shape...)
	b.lookups = append(b.lookups, Lookup{graph.ShapeOf(node), b.layout.place(parameter{name: name}), column})
	return node
}

func widthOf(x graph.Node) int { return graph.ShapeOf(x).Cols }
