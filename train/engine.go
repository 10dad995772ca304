package train

import (
	"math/bits"

	"github.com/sieveline/sieveline/internal/heap"
	"github.com/sieveline/sieveline/train/nets"
)

// engine computes a batch's loss and gradient on any number of threads, always with the same rounding.
//
// It divides the work among lanes, whose number depends only on the job. A lane runs on one thread at a
// time and adds to a gradient vector of its own, and the optimiser sums those in order.
type engine interface {
	// loss returns a batch's summed loss. When learning, it also adds that sum's gradient to the lanes.
	loss(t *team, b batch, learning bool) mean
	// gradients returns each lane's vector.
	gradients() [][]float32
}

func newEngine(j *Job, l *nets.Layout, c course, weights []float32) engine {
	if c.window > 1 && c.examples < 4 {
		return newPieces(j, l, c, weights)
	}
	return newShards(j, l, c, weights)
}

const (
	maxLanes   = 16       // and so the most threads that a step can use
	laneFloats = 80 << 20 // the gradients of all lanes together
)

// newLanes allocates the gradients of as many lanes as are wanted, within the limits.
func newLanes(l *nets.Layout, wanted int) [][]float32 {
	affordable := 1 << bits.Len(uint(laneFloats/l.Size/2))
	lanes := make([][]float32, min(wanted, maxLanes, affordable))
	for i := range lanes {
		lanes[i] = heap.LargeFloats(l.Size)
	}
	return lanes
}
