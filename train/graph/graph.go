// Package graph builds Gorgonia expression graphs from the ops of package ops, lets Gorgonia derive
// their gradients, and executes them on a back end with buffers that are planned once.
//
// A graph that does not type-check is a bug in a network's code, so building one panics.
package graph

import (
	"fmt"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/sieveline/sieveline/train/ops"
)

// Node is a matrix in a graph.
type Node = *gorgonia.Node

// Graph is an expression over inputs and parameters.
type Graph struct {
	// Fusible makes Compile keep the operands of neighbouring steps apart, so that a device may run two as one.
	Fusible bool

	expr *gorgonia.ExprGraph
	// parameters lie in one flat vector, and offsets says where.
	offsets map[Node]int
	// variables are the nodes of floats that Differentiate derives gradients for.
	variables []Node
}

// New returns an empty graph.
func New() *Graph { return &Graph{expr: gorgonia.NewGraph(), offsets: map[Node]int{}} }

func (g *Graph) leaf(dtype tensor.Dtype, name string, shape ops.Shape) Node {
	return gorgonia.NewMatrix(g.expr, dtype, gorgonia.WithName(name), gorgonia.WithShape(shape.Rows, shape.Cols))
}

// Indices adds an input of integers. Names must differ within a graph.
func (g *Graph) Indices(name string, shape ops.Shape) Node { return g.leaf(tensor.Int32, name, shape) }

// Floats adds an input of floats.
func (g *Graph) Floats(name string, shape ops.Shape) Node {
	node := g.leaf(tensor.Float32, name, shape)
	g.variables = append(g.variables, node)
	return node
}

// Parameter returns the parameter that lies at an offset in the flat vector of weights.
func (g *Graph) Parameter(offset int, shape ops.Shape) Node {
	node := g.leaf(tensor.Float32, fmt.Sprint("parameter at ", offset), shape)
	if _, known := g.offsets[node]; !known {
		g.offsets[node], g.variables = offset, append(g.variables, node)
	}
	return node
}

// Apply adds an op to the graph of its inputs.
func Apply(op ops.Op, in ...Node) Node {
	return gorgonia.Must(gorgonia.ApplyOp(newForward(op, in), in...))
}

// ShapeOf returns a node's shape.
func ShapeOf(n Node) ops.Shape { return ops.Shape{Rows: n.Shape()[0], Cols: n.Shape()[1]} }

// Differentiate adds the backward graph, and returns the new input that holds the output's own gradient.
// Afterwards Deriv gives the gradient of each parameter and each input of floats.
func (g *Graph) Differentiate(output Node) (seed Node) {
	seed = g.leaf(tensor.Float32, "seed", ShapeOf(output))
	if _, err := gorgonia.Backpropagate(gorgonia.Nodes{output}, gorgonia.Nodes{seed}, g.variables); err != nil {
		panic(err)
	}
	return seed
}

func (g *Graph) children(n Node) (children []Node) {
	for it := g.expr.From(n.ID()); it.Next(); {
		children = append(children, it.Node().(Node))
	}
	return children
}
