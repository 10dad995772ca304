package train

import (
	"math/bits"

	"github.com/sieveline/sieveline/train/graph"
	"github.com/sieveline/sieveline/train/nets"
)

const (
	shardFloats = 1 << 19  // the activations of one shard should stay near the processor's own cache
	maxLanes    = 16       // and so the most threads that a step can use
	laneFloats  = 80 << 20 // the gradients of all lanes together
)

// shardSize is the most examples to run at once. It depends on the network alone.
func shardSize(l *nets.Layout) int {
	// Every shard reads all the weights, so a large network needs larger shards to pay for that.
	return min(max(max(shardFloats, 3*l.Size)/l.Activations, 1), 256)
}

// shards computes a batch's loss and gradient on any number of threads, always with the same rounding.
//
// The batch is cut into equal shards, and each runs forward and backward on one thread. A lane takes
// a fixed set of shards in order, and adds their gradients to a vector of its own.
type shards struct {
	size     int
	lanes    [][]float32
	losses   []mean // by lane
	programs []*graph.Program

	bind      func() *graph.Program
	features  graph.Node
	objective objective

	batch    batch
	learning bool
	runLane  func(worker, lane int)
}

func newShards(j *Job, l *nets.Layout, c course, weights []float32) *shards {
	// A power of two divides evenly among the usual numbers of threads.
	count := 1 << bits.Len(uint(ceilDiv(c.examples, shardSize(l))-1))
	if c.examples*l.Activations > shardFloats/8 {
		count = max(count, 2)
	}
	s := &shards{size: ceilDiv(c.examples, count), programs: make([]*graph.Program, maxLanes)}
	for range min(ceilDiv(c.examples, s.size), maxLanes, 1<<bits.Len(uint(laneFloats/l.Size/2))) {
		s.lanes = append(s.lanes, make([]float32, l.Size))
	}
	s.losses = make([]mean, len(s.lanes))

	b := l.NewBuilder()
	s.features = b.Features(s.size * c.window)
	s.objective = newObjective(b, b.Logits(s.size), j.ClassWeights)
	plan := b.Compile(s.objective.loss)
	s.bind = func() *graph.Program { return plan.Bind(j.Device.newBackend(), weights) }
	s.runLane = s.lane
	return s
}

// loss returns a batch's summed loss. When learning, it also adds the gradient of that sum to the lanes.
func (s *shards) loss(t *team, b batch, learning bool) (total mean) {
	s.batch, s.learning = b, learning
	t.run(len(s.lanes), s.runLane)
	for _, loss := range s.losses {
		total.merge(loss)
	}
	return total
}

func (s *shards) lane(worker, lane int) {
	if s.programs[worker] == nil {
		s.programs[worker] = s.bind()
	}
	program := s.programs[worker]
	var gradients []float32
	if s.learning {
		gradients = s.lanes[lane]
	}
	var loss mean
	for first := lane * s.size; first < len(s.batch.starts); first += len(s.lanes) * s.size {
		examples := s.batch.part(first, first+s.size)
		examples.gatherFeatures(program.Tensor(s.features).Ints)
		loss.merge(s.objective.run(program, examples, gradients))
	}
	s.losses[lane] = loss
}
