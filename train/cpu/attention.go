package cpu

import (
	"math"

	"github.com/sieveline/sieveline/train/kernels"
	"github.com/sieveline/sieveline/train/ops"
)

const (
	// blockQueries is the most queries whose scores are in the cache at once. It is an odd number of
	// cache lines, so that a column of scores spreads over all the cache's sets.
	blockQueries = 7 * lineFloats
	// keptScores is the most probabilities that one head keeps for Backward. Longer sequences
	// compute them again, so that memory grows no faster than their length.
	keptScores = 1 << 20
)

// attention works through each head in blocks of queries. A block's scores have a row for each key
// and a column for each query, so the softmax runs down whole vectors at any sequence length.
type attention struct {
	ops.Attention
	*Backend
	call  *ops.Call
	width int // of a head
	block int // queries in a block, and the stride of its scores

	kept                                      []float32
	scores, dScores, transposed, keys, values region
}

// head is one example's and one head's part of the operands.
type head struct {
	index   int
	q, k, v kernels.Matrix
	scale   float32
}

func (b *Backend) attention(op ops.Attention, c *ops.Call) ops.Kernel {
	a := &attention{Attention: op, Backend: b, call: c, width: c.Out.Cols / op.Heads}
	a.block = min(b.level.Padded(op.Queries), blockQueries)
	a.scores = b.reserve(op.Keys * a.block)
	a.dScores = a.scores.next(op.Keys * a.block)
	a.transposed = a.dScores.next(a.width * a.block)
	a.keys = a.transposed.next(op.Keys * a.width)
	a.values = a.keys.next(op.Keys * a.width)
	if c.OutGrad != nil && a.headScores() <= b.keptScores {
		a.kept = make([]float32, a.heads()*a.headScores())
	}
	return ops.Kernel{Forward: a.forward, Backward: a.backward}
}

func (a *attention) heads() int { return a.call.Out.Rows / a.Queries * a.Heads }

func (a *attention) headScores() int { return a.Keys * a.level.Padded(a.Queries) }

func view(s ops.Strided, rows int) kernels.Matrix {
	return kernels.Matrix{Data: s.Floats, Rows: rows, Cols: s.Cols, Stride: s.Stride}
}

func (a *attention) parts(tensors []*ops.Tensor, index int) head {
	q, k, v := a.Head(tensors, index/a.Heads, index%a.Heads)
	return head{index, view(q, a.Queries), view(k, a.Keys), view(v, a.Keys), ops.ScoreScale(q)}
}

func (a *attention) output(t *ops.Tensor, index int) kernels.Matrix {
	return view(a.HeadOutput(t, index/a.Heads, index%a.Heads), a.Queries)
}

// inputs moves keys and values close together if several blocks will read them.
func (a *attention) inputs(index int) head {
	h := a.parts(a.call.In, index)
	if a.Queries > a.block {
		k, v := kernels.Dense(a.keys.floats(), a.Keys, a.width), kernels.Dense(a.values.floats(), a.Keys, a.width)
		a.level.Copy(k, h.k)
		a.level.Copy(v, h.v)
		h.k, h.v = k, v
	}
	return h
}

// queries is the block of m's rows that starts at first.
func (a *attention) queries(m kernels.Matrix, first int) kernels.Matrix {
	return m.Block(first, 0, min(a.block, a.Queries-first), a.width)
}

// products fills dst with the dot product of each key and each query. Its columns are
// padded to whole vectors, and nothing ever reads what comes of the padding.
func (a *attention) products(dst []float32, keys, queries kernels.Matrix) kernels.Matrix {
	cols := a.level.Padded(queries.Rows)
	transposed, out := kernels.Dense(a.transposed.floats(), a.width, cols), kernels.Dense(dst, a.Keys, cols)
	a.level.Transpose(transposed.Block(0, 0, a.width, queries.Rows), queries)
	a.multiplier.Multiply(&kernels.Product{C: out, A: keys, B: transposed})
	return out
}

// storage is where the probabilities of a block go.
func (a *attention) storage(h *head, first int) []float32 {
	if a.kept == nil {
		return a.scores.floats()
	}
	return a.kept[h.index*a.headScores()+first*a.Keys:]
}

func (a *attention) computeProbabilities(h *head, first int) {
	p := a.products(a.storage(h, first), h.k, a.queries(h.q, first))
	if a.Causal {
		for key := first + 1; key < a.Keys; key++ {
			earlier := p.Row(key)[:min(key-first, p.Cols)]
			for i := range earlier {
				earlier[i] = float32(math.Inf(-1))
			}
		}
	}
	a.level.Softmax(p, h.scale)
}

// unpadded views a block of scores without its padding.
func (a *attention) unpadded(scores []float32, queries int) kernels.Matrix {
	return kernels.Matrix{Data: scores, Rows: a.Keys, Cols: queries, Stride: a.level.Padded(queries)}
}

func (a *attention) forward() {
	for index := range a.heads() {
		h, out := a.inputs(index), a.output(a.call.Out, index)
		for first := 0; first < a.Queries; first += a.block {
			a.computeProbabilities(&h, first)
			y := a.queries(out, first)
			a.multiplier.Multiply(&kernels.Product{C: y, A: a.unpadded(a.storage(&h, first), y.Rows), TransposeA: true, B: h.v})
		}
	}
}

func (a *attention) backward() {
	for index := range a.heads() {
		h, grads, dOut := a.inputs(index), a.parts(a.call.InGrads, index), a.output(a.call.OutGrad, index)
		for first := 0; first < a.Queries; first += a.block {
			if a.kept == nil {
				a.computeProbabilities(&h, first)
			}
			a.backwardBlock(&h, &grads, a.queries(dOut, first), first)
		}
	}
}

func (a *attention) backwardBlock(h, grads *head, dy kernels.Matrix, first int) {
	overQueries := func(sum, scores, factor kernels.Matrix) {
		product := kernels.Product{C: sum, A: scores, B: factor}
		if first > 0 {
			product.Addend = sum.Data
		}
		a.multiplier.Multiply(&product)
	}
	p := a.unpadded(a.storage(h, first), dy.Rows)
	overQueries(grads.v, p, dy)

	padded := a.products(a.dScores.floats(), h.v, dy)
	a.level.SoftmaxBackward(padded.Data, kernels.Dense(p.Data, a.Keys, padded.Cols), h.scale)
	dScores := a.unpadded(padded.Data, dy.Rows)
	overQueries(grads.k, dScores, a.queries(h.q, first))
	a.multiplier.Multiply(&kernels.Product{C: a.queries(grads.q, first), A: dScores, TransposeA: true, B: h.k})
}
