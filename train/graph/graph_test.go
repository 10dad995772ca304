package graph

import (
	"math/rand/v2"
	"testing"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/sieveline/sieveline/train/ops"
	"github.com/sieveline/sieveline/train/ops/opstest"
)

// tangle is a small Transformer in which values and parameters have several uses.
type tangle struct {
	*Graph
	size             int
	ids, labels, out Node
}

func newTangle(layers int) *tangle {
	g := &tangle{Graph: New()}
	parameter := func(rows, cols int) Node {
		node := g.Parameter(g.size, ops.Shape{Rows: rows, Cols: cols})
		g.size += rows * cols
		return node
	}
	g.ids, g.labels = g.Indices("ids", ops.Shape{Rows: 2, Cols: 3}), g.Indices("labels", ops.Shape{Rows: 6, Cols: 1})
	x := Apply(ops.Embedding{Bag: 1}, g.ids, parameter(5, 4))
	gain, bias, packed, packedBias, square := parameter(1, 4), parameter(1, 4), parameter(4, 12), parameter(1, 12), parameter(4, 4)
	for range layers {
		qkv := Apply(ops.Linear{}, Apply(ops.LayerNorm{}, x, gain, bias), packed, packedBias)
		// These two differ only in an attribute, and Gorgonia must not merge them.
		causal := Apply(ops.Attention{Heads: 2, Queries: 3, Keys: 3, Causal: true}, qkv)
		full := Apply(ops.Attention{Heads: 2, Queries: 3, Keys: 3}, qkv)
		x = Apply(ops.Linear{}, Apply(ops.Sum{}, causal, full), square, bias, x)
	}
	g.out = Apply(ops.SoftmaxLoss{}, x, g.labels)
	return g
}

func TestExecutorMatchesGorgoniasMachine(t *testing.T) {
	g := newTangle(3)
	seed := g.Differentiate(g.out)
	weights := opstest.Random(rand.New(rand.NewPCG(1, 1)), ops.Shape{Rows: 1, Cols: g.size}).Floats
	program := g.Compile(g.out).Bind(ops.Portable{}, weights)
	copy(program.Tensor(g.ids).Ints, []int32{4, 0, 2, 2, 1, 3})
	copy(program.Tensor(g.labels).Ints, []int32{1, 0, ops.Ignored, 3, 2, 2})
	program.Tensor(seed).Floats[0] = 0.5
	gradients := make([]float32, g.size)
	for range 2 {
		clear(gradients)
		program.Forward()
		program.Backward(gradients)
	}

	for _, leaf := range g.expr.Inputs() {
		value := program.Tensor(leaf)
		var backing any = value.Floats
		if value.Ints != nil {
			backing = value.Ints
		}
		if err := gorgonia.Let(leaf, tensor.New(tensor.WithShape(leaf.Shape()...), tensor.WithBacking(backing))); err != nil {
			t.Fatal(err)
		}
	}
	machine := gorgonia.NewTapeMachine(g.expr)
	defer machine.Close()
	if err := machine.RunAll(); err != nil {
		t.Fatal(err)
	}
	valueOf := func(n Node) []float32 { return n.Value().(*tensor.Dense).Float32s() }
	opstest.Close(t, "loss", program.Tensor(g.out).Floats, valueOf(g.out), 1e-6)
	for node, offset := range g.offsets {
		opstest.Close(t, node.Name(), gradients[offset:][:ShapeOf(node).Size()], valueOf(node.Deriv()), 1e-5)
	}
}

func TestMemoryOfPredictionDoesNotGrowWithDepth(t *testing.T) {
	shallow, deep := newTangle(2), newTangle(20)
	if got, want := deep.Compile(deep.out).arena, shallow.Compile(shallow.out).arena; got > 2*want {
		t.Errorf("20 layers take %d floats, and 2 take %d", got, want)
	}
}
