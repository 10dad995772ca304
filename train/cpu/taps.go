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
func (p *phase) addExample(op *ops.PatchConv, in, out *ops.Placed) {
	top, i := p.start(op, 0, in.Rows)
	left, j := p.start(op, 1, in.Cols)
	height, width := ceilDiv(in.Rows.Hi-top, op.Stride), ceilDiv(in.Cols.Hi-left, op.Stride)
	cells, taps := len(p.sources), len(p.offsets)
	p.sources, p.targets = p.sources[:cells+height*width], p.targets[:(cells+height*width)*taps]
	sources, targets := p.sources[cells:], p.targets[cells*taps:]

	source, target := in.Row(top, left), out.Row(i, j)
	for cell := range sources[:min(width, len(sources))] {
		sources[cell] = int32(source + cell*op.Stride)
		for t, offset := range p.offsets {
			targets[cell*taps+t] = int32(target+cell) + offset
		}
	}
	repeatRow(sources, width, in.Row(top+op.Stride, left)-source)
	repeatRow(targets, width*taps, out.Row(i+1, j)-target)

	inside := func(live ops.Span, first, cells, taps int) bool {
		return first-taps+1 >= live.Lo && first+cells <= live.Hi
	}
	if !inside(out.Rows, i, height, p.taps[0]) || !inside(out.Cols, j, width, p.taps[1]) {
		for cell := range sources {
			p.dropOutside(targets[cell*taps:][:taps], out, i+cell/width, j+cell%width)
		}
	}
}

// repeatRow extends the first row of ids to the others, each greater by step than the one before.
func repeatRow(ids []int32, width, step int) {
	if len(ids) > width {
		below := ids[width:]
		for k, id := range ids[:len(below)] {
			below[k] = id + int32(step)
		}
	}
}

// dropOutside cuts the taps that lead over the border of the map.
func (p *phase) dropOutside(targets []int32, out *ops.Placed, i, j int) {
	for t := range targets {
		i, j := i-t/p.taps[1], j-t%p.taps[1]
		if i < out.Rows.Lo || i >= out.Rows.Hi || j < out.Cols.Lo || j >= out.Cols.Hi {
			targets[t] = nowhere
		}
	}
}

// align sets the id of each live row of one patch to the row that holds the same cell in another.
func align(ids []int32, from ops.Placed, to *ops.Placed) {
	for i := from.Rows.Lo; i < from.Rows.Hi; i++ {
		first := to.Row(i, from.Cols.Lo)
		live := ids[from.Row(i, from.Cols.Lo):from.Row(i, from.Cols.Hi)]
		for j := range live {
			live[j] = int32(first + j)
		}
	}
}
