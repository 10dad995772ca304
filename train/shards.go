package train

import (
	"math/bits"

	"github.com/sieveline/sieveline/train/graph"
	"github.com/sieveline/sieveline/train/nets"
)

// shardFloats keeps the activations of one shard near the processor's own cache.
const shardFloats = 1 << 19

// shardSize is the most examples to run at once. It depends on the network alone.
func shardSize(l *nets.Layout) int {
	// Every shard reads all the weights, so a large network needs larger shards to pay for that.
	return min(max(max(shardFloats, 3*l.Size)/l.Activations, 1), 256)
}

// shards is the usual engine. It cuts the batch into equal shards, and runs each forward and backward on
// one thread. A lane takes a fixed set of shards in order.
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
	s.lanes = newLanes(l, ceilDiv(c.examples, s.size))
	s.losses = make([]mean, len(s.lanes))

	b := l.NewBuilder()
	s.features = b.Features(s.size * c.window)
	s.objective = newObjective(b, b.Logits(s.size), j.ClassWeights)
	plan := b.Compile(s.objective.loss)
	s.bind = func() *graph.Program { return plan.Bind(j.Device.newBackend(), weights) }
	s.runLane = s.lane
	return s
}

func (s *shards) gradients() [][]float32 { return s.lanes }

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
