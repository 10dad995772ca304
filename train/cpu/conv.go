package cpu

import (
	"github.com/sieveline/sieveline/train/kernels"
	"github.com/sieveline/sieveline/train/ops"
)

func (b *Backend) patchStem(op ops.PatchStem, c *ops.Call) ops.Kernel {
	taps, grad := make([]int32, c.Out.Rows), b.reserveOutputGrad(c, true)
	forward := func() {
		setNowhere(taps)
		op.EachTap(c.In[0], func(row, tap int) { taps[row] = int32(tap) })
		b.level.Gather(c.Out.Floats, c.In[1].Floats, taps, c.Out.Cols)
		b.level.Rectify(c.Out.Floats)
	}
	backward := func() { b.level.Scatter(c.InGrads[1].Floats, grad.compute(), taps, c.Out.Cols) }
	return ops.Kernel{Forward: forward, Backward: backward}
}

// chunkCells is the number of input cells in one product.
const chunkCells = 60

// patchConv works from the input's side: it multiplies each live cell by all its taps, and adds
// the results to the cells that they lead to. A patch grows with each layer, so gathering for each
// output cell, as is usual, would multiply mostly zeros.
type patchConv struct {
	ops.PatchConv
	*Backend
	call        *ops.Call
	in, out     int // channels
	phases      []phase
	residualIDs []int32

	grad                          outputGrad
	cells, dCells, terms, weights region
}

func (b *Backend) patchConv(op ops.PatchConv, c *ops.Call) ops.Kernel {
	v := &patchConv{PatchConv: op, Backend: b, call: c, in: c.In[1].Cols, out: c.Out.Cols, phases: phases(op, c.In[0].Rows)}
	if len(c.In) > 3 {
		v.residualIDs = make([]int32, c.In[3].Rows)
	}
	v.grad = b.reserveOutputGrad(c, op.ReLU)
	v.cells = v.grad.next(chunkCells * v.in)
	v.dCells = v.cells.next(chunkCells * v.in)
	v.terms = v.dCells.next(chunkCells * c.In[2].Cols)
	v.weights = v.terms.next(c.In[2].Size())
	return ops.Kernel{Forward: v.forward, Backward: v.backward}
}

// locate lists the rows that the examples' points make live.
func (v *patchConv) locate() {
	for i := range v.phases {
		p := &v.phases[i]
		p.sources, p.targets = p.sources[:0], p.targets[:0]
	}
	setNowhere(v.residualIDs)
	points, outPatch := v.call.In[0], v.Out()
	for example := range points.Rows {
		in, out := v.In.Place(points, example), outPatch.Place(points, example)
		for i := range v.phases {
			v.phases[i].addExample(&v.PatchConv, &in, &out)
		}
		if v.residualIDs != nil {
			align(v.residualIDs, v.Residual.Place(points, example), &out)
		}
	}
}

// chunk is some live cells of a phase, with room for their terms: a row for each cell, and a column
// for each tap and output channel.
type chunk struct {
	sources, targets []int32
	cells, terms     kernels.Matrix
}

func (v *patchConv) eachChunk(p *phase, visit func(chunk)) {
	taps := len(p.offsets)
	for first := 0; first < len(p.sources); first += chunkCells {
		n := min(chunkCells, len(p.sources)-first)
		c := chunk{
			p.sources[first:][:n], p.targets[first*taps:][:n*taps],
			kernels.Dense(v.cells.floats()[:n*v.in], n, v.in), kernels.Dense(v.terms.floats()[:n*taps*v.out], n, taps*v.out),
		}
		v.level.Gather(c.cells.Data, v.call.In[1].Floats, c.sources, v.in)
		visit(c)
	}
}

// columns picks some taps out of a weight or of a chunk's terms.
func (v *patchConv) columns(m kernels.Matrix, first, taps int) kernels.Matrix {
	return m.Block(0, first*v.out, m.Rows, taps*v.out)
}

func (v *patchConv) forward() {
	v.locate()
	y, weight := v.call.Out.Floats, matrix(v.call.In[2])
	clear(y)
	for i := range v.phases {
		p := &v.phases[i]
		v.eachChunk(p, func(c chunk) {
			for _, r := range p.runs {
				v.multiplier.Multiply(&kernels.Product{
					C: v.columns(c.terms, r.inPhase, r.taps), A: c.cells, B: v.columns(weight, r.inWeight, r.taps),
				})
			}
			v.level.Scatter(y, c.terms.Data, c.targets, v.out)
		})
	}
	if v.residualIDs != nil {
		v.level.Scatter(y, v.call.In[3].Floats, v.residualIDs, v.out)
	}
	if v.ReLU {
		v.level.Rectify(y)
	}
}

func (v *patchConv) backward() {
	dy, dx, dWeight := v.grad.compute(), v.call.InGrads[1].Floats, matrix(v.call.InGrads[2])
	if v.residualIDs != nil {
		v.level.Gather(v.call.InGrads[3].Floats, dy, v.residualIDs, v.out)
	}
	clear(dx)
	for i := range v.phases {
		p := &v.phases[i]
		transposed := v.transposedWeight(p)
		v.eachChunk(p, func(c chunk) {
			v.level.Gather(c.terms.Data, dy, c.targets, v.out)
			for _, r := range p.runs {
				sum := v.columns(dWeight, r.inWeight, r.taps)
				v.multiplier.Multiply(&kernels.Product{
					C: sum, A: c.cells, TransposeA: true, B: v.columns(c.terms, r.inPhase, r.taps), Addend: sum.Data,
				})
			}
			dCells := kernels.Dense(v.dCells.floats()[:len(c.cells.Data)], c.cells.Rows, v.in)
			v.multiplier.Multiply(&kernels.Product{C: dCells, A: c.terms, B: transposed, Gate: c.cells.Data})
			v.level.Scatter(dx, dCells.Data, c.sources, v.in)
		})
	}
}

// transposedWeight has a row for each of a phase's taps and output channels.
func (v *patchConv) transposedWeight(p *phase) kernels.Matrix {
	transposed := kernels.Dense(v.weights.floats(), len(p.offsets)*v.out, v.in)
	for _, r := range p.runs {
		v.level.Transpose(transposed.Block(r.inPhase*v.out, 0, r.taps*v.out, v.in), v.columns(matrix(v.call.In[2]), r.inWeight, r.taps))
	}
	return transposed
}
