package cpu

import "github.com/sieveline/sieveline/train/ops"

// nowhere is the row number that kernels.Gather reads as zeros, and kernels.Scatter skips.
const nowhere = -1

func setNowhere(ids []int32) {
	for i := range ids {
		ids[i] = nowhere
	}
}

// phase is the input cells of a convolution that meet the same taps. At stride 1 that is all of
// them. At stride 2 there are four phases, by the parities of a cell's row and column.
type phase struct {
	first, taps [2]int // along each axis, the first tap and the number of them
	runs        []run
	// offsets has, for each tap, the distance in rows from the output cell that the first tap leads to.
	offsets []int32
	// sources lists the rows of the live cells. For each of them, targets has the output row of every tap.
	sources, targets []int32
}

// run is some of a phase's taps that lie side by side in the weight.
type run struct{ inWeight, inPhase, taps int }

func phases(op ops.PatchConv, examples int) []phase {
	var all []phase
	reach, side := min(op.Stride, op.Kernel), ceilDiv(op.In.Size, op.Stride)
	for i := range reach * reach {
		p := phase{first: [2]int{i / reach, i % reach}}
		p.taps = [2]int{ceilDiv(op.Kernel-p.first[0], op.Stride), ceilDiv(op.Kernel-p.first[1], op.Stride)}
		for t := range p.taps[0] * p.taps[1] {
			down, across := t/p.taps[1], t%p.taps[1]
			p.addTap((p.first[0]+down*op.Stride)*op.Kernel + p.first[1] + across*op.Stride)
			p.offsets = append(p.offsets, int32(-down*op.Out().Size-across))
		}
		p.sources = make([]int32, 0, examples*side*side)
		p.targets = make([]int32, 0, cap(p.sources)*len(p.offsets))
		all = append(all, p)
	}
	return all
}

func (p *phase) addTap(tap int) {
	if last := len(p.runs) - 1; last >= 0 && p.runs[last].inWeight+p.runs[last].taps == tap {
		p.runs[last].taps++
		return
	}
	p.runs = append(p.runs, run{tap, len(p.offsets), 1})
}

// start returns the phase's first live input cell along an axis, and the output cell that its first tap leads to.
func (p *phase) start(op *ops.PatchConv, axis int, live ops.Span) (in, out int) {
	shift := p.first[axis] - op.Kernel/2
	out = ceilDiv(live.Lo-shift, op.Stride)
	return out*op.Stride + shift, out
}

// addExample appends one example's live cells.
func (p *phase) addExample(op *ops.PatchConv, in, out ops.Placed) {
	left, firstJ := p.start(op, 1, in.Cols)
	for y, i := p.start(op, 0, in.Rows); y < in.Rows.Hi; y, i = y+op.Stride, i+1 {
		rowsLive := i < out.Rows.Hi && i-p.taps[0]+1 >= out.Rows.Lo
		for x, j := left, firstJ; x < in.Cols.Hi; x, j = x+op.Stride, j+1 {
			p.sources = append(p.sources, int32(in.Row(y, x)))
			used, base := len(p.targets), int32(out.Row(i, j))
			p.targets = p.targets[:used+len(p.offsets)]
			targets := p.targets[used:][:len(p.offsets)]
			for t, offset := range p.offsets {
				targets[t] = base + offset
			}
			if !rowsLive || j >= out.Cols.Hi || j-p.taps[1]+1 < out.Cols.Lo {
				p.dropOutside(targets, out, i, j)
			}
		}
	}
}

// dropOutside cuts the taps that lead over the border of the map.
func (p *phase) dropOutside(targets []int32, out ops.Placed, i, j int) {
	for t := range targets {
		i, j := i-t/p.taps[1], j-t%p.taps[1]
		if i < out.Rows.Lo || i >= out.Rows.Hi || j < out.Cols.Lo || j >= out.Cols.Hi {
			targets[t] = nowhere
		}
	}
}

// align sets the id of each live row of one patch to the row that holds the same cell in another.
func align(ids []int32, from, to ops.Placed) {
	for i := from.Rows.Lo; i < from.Rows.Hi; i++ {
		first := to.Row(i, from.Cols.Lo)
		live := ids[from.Row(i, from.Cols.Lo):from.Row(i, from.Cols.Hi)]
		for j := range live {
			live[j] = int32(first + j)
		}
	}
}
