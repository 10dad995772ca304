//go:build gpu

package cuda

// #include "arguments.h"
import "C"

import "github.com/sieveline/sieveline/train/ops"

func patch(p ops.Patch) C.Patch {
	return C.Patch{
		size: divisor(p.Size), cells: divisor(p.Cells()), height: C.int(p.Extent[0]), width: C.int(p.Extent[1]),
		before: C.int(p.Before), after: C.int(p.After), halvings: C.int(p.Halvings),
	}
}

func convolution(c *call, weight tensor, out ops.Patch, kernel, stride int) C.Convolution {
	return C.Convolution{
		points: c.in[0].at, columns: C.int(c.in[0].Cols), weight: weight.at, y: c.out.at, size: C.int(c.out.Size()), out: patch(out),
		kernel: divisor(kernel), taps: divisor(kernel * kernel), stride: C.int(stride),
		inChannels: divisor(weight.Rows), outChannels: divisor(c.out.Cols),
	}
}

func (b *backend) patchStem(op ops.PatchStem, c *call) (k ops.Kernel) {
	conv := convolution(c, c.in[1], op.Out(), op.Kernel, op.Stride)
	k.Forward = plainKernel(b, "stem", elementBlocks(c.out.Size()), conv)
	if c.training() {
		division, blocks, splits := scatter(ops.Shape{Rows: c.in[1].Size() / c.out.Cols, Cols: c.out.Cols}, c.out.Rows)
		k.Backward = plainKernel(b, "stem_backward", blocks,
			C.StemBackward{conv: conv, dy: c.outGrad.at, partials: b.partials(splits, c.inGrads[1]), scatter: division})
	}
	return k
}

func (b *backend) patchConv(op ops.PatchConv, c *call) (k ops.Kernel) {
	x, taps := c.in[1], op.Kernel*op.Kernel
	conv := convolution(c, c.in[2], op.Out(), op.Kernel, op.Stride)
	conv.x, conv.in, conv.relu = x.at, patch(op.In), flag(op.ReLU)
	conv.tiling, _ = tiling(c.out.Rows, c.out.Cols, taps*x.Cols, false)
	residualSize := 0
	if len(c.in) > 3 {
		conv.residual, conv.skip, residualSize = c.in[3].at, patch(op.Residual), c.in[3].Size()
	}
	k.Forward = productKernel(b, "conv", int(conv.tiling.blocks), C.THREADS, conv)
	if !c.training() {
		return k
	}
	backward := C.ConvolutionBackward{
		conv: conv, dy: c.outGrad.at, dx: c.inGrads[1].at, addend: c.addend, dResidual: optional(c.inGrads, 3), residualSize: C.int(residualSize),
	}
	var splits int
	backward.inputs, _ = tiling(x.Rows, x.Cols, taps*c.out.Cols, false)
	backward.weights, splits = tiling(x.Cols*taps, c.out.Cols, c.out.Rows, true)
	backward.partials = b.partials(splits, c.inGrads[2])
	blocks := int(backward.inputs.blocks+backward.weights.blocks) + elementBlocks(residualSize)
	k.Backward = productKernel(b, "conv_backward", blocks, C.THREADS, backward)
	return k
}
