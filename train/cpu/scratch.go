package cpu

import "github.com/sieveline/sieveline/train/ops"

// lineFloats is the number of floats in a cache line.
const lineFloats = 16

func roundUp(n, unit int) int { return ceilDiv(n, unit) * unit }

func ceilDiv(n, d int) int { return (n + d - 1) / d }

// region is a stretch of the scratch memory that all of a back end's kernels share, so that it
// stays in the cache. It holds nothing from one call to the next.
type region struct {
	backend    *Backend
	start, end int
}

func (r region) floats() []float32 { return r.backend.scratch[r.start:r.end] }

// next reserves the region that follows r, on a cache line of its own.
func (r region) next(floats int) region {
	start := roundUp(r.end, lineFloats)
	if len(r.backend.scratch) < start+floats {
		r.backend.scratch = make([]float32, start+floats)
	}
	return region{r.backend, start, start + floats}
}

// reserve returns a kernel's first region.
func (b *Backend) reserve(floats int) region { return region{backend: b}.next(floats) }

// outputGrad gives the gradient of a call's output, taken back through a ReLU if there is one.
type outputGrad struct {
	region
	call      *ops.Call
	rectified bool
}

// reserveOutputGrad takes a kernel's first region.
func (b *Backend) reserveOutputGrad(c *ops.Call, rectified bool) outputGrad {
	if !rectified || c.OutGrad == nil {
		return outputGrad{b.reserve(0), c, false}
	}
	return outputGrad{b.reserve(c.Out.Size()), c, true}
}

func (g outputGrad) compute() []float32 {
	if !g.rectified {
		return g.call.OutGrad.Floats
	}
	g.backend.level.Gate(g.floats(), g.call.OutGrad.Floats, g.call.Out.Floats)
	return g.floats()
}
