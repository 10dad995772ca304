package train

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/sieveline/sieveline/train/nets"
)

// These sizes decide the order of the rows, so they are constants and not settings.
const (
	wholeBytes   = 256 << 20 // a table up to this size is loaded once,
	poolBytes    = 128 << 20 // and a larger one in pools of this size
	holdoutBytes = 64 << 20
	// Many blocks in a pool mix the rows well, and long blocks waste little of the pages that a source decodes.
	minPoolBlocks = 64
	maxBlockRows  = 1 << 16
)

// sampler picks the examples of each step.
//
// The rows are cut into equal blocks. Each epoch shuffles the blocks and loads them one pool after
// another, and the steps draw from the pool in memory. A table that fits is a single block.
type sampler struct {
	course
	source Source
	key    key

	blocks, blockRows int
	pool              int // blocks in a pool
	loaded            key // the shuffle and the place in it that the table holds
	batch             batch
}

func newSampler(source Source, task nets.Task, c course, seed uint64, wholeBytes, poolBytes int64) *sampler {
	s := &sampler{course: c, source: source, key: key(seed).with(0), blocks: 1, blockRows: int(c.rows), pool: 1}
	if size := rowBytes(task); c.rows > wholeBytes/size {
		// A block holds several windows, and a pool a whole batch.
		poolRows := max(int(poolBytes/size), 2*c.examples*c.window)
		s.blocks = ceilDiv(int(c.rows), max(min(poolRows/minPoolBlocks, maxBlockRows), 16*c.window))
		s.blockRows = ceilDiv(int(c.rows), s.blocks)
		s.pool = min(max(poolRows/s.blockRows, 1), s.blocks)
	}
	s.batch = batch{newTable(task, s.pool*s.blockRows), make([]int, c.examples), c.window}
	return s
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// draw returns the batch of a step, counted from 0. It is valid until the next call.
func (s *sampler) draw(ctx context.Context, step, threads int) (batch, error) {
	epoch, perStep := step/s.epoch, s.examples*s.window
	poolSteps := s.pool * s.blockRows / perStep
	pool, position := step%s.epoch/poolSteps, step%s.epoch%poolSteps*perStep
	// The last pool may be short. It moves back to fit, and so repeats some blocks.
	first := min(pool*s.pool, s.blocks-s.pool)
	shuffle := s.key.with(forBlocks)
	if s.pool < s.blocks {
		shuffle = shuffle.with(epoch)
	}
	if s.loaded != shuffle.with(first) {
		if err := s.load(ctx, shuffle, first, threads); err != nil {
			return batch{}, err
		}
		s.loaded = shuffle.with(first)
	}
	// Windows start at random rows, because on a fixed grid the position would leak n modulo the window.
	windows, order := s.key.with(forWindows).with(step), s.key.with(forRows).with(epoch).with(pool).permutation(s.pool*s.blockRows)
	for i := range s.batch.starts {
		if s.window > 1 {
			k := windows.with(i)
			s.batch.starts[i] = k.below(s.pool)*s.blockRows + k.with(0).below(s.blockRows-s.window+1)
		} else {
			s.batch.starts[i] = int(order.At(uint64(position + i)))
		}
	}
	return s.batch, nil
}

// load fills the table with the blocks from a place onward in a shuffle.
func (s *sampler) load(ctx context.Context, shuffle key, first, threads int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(threads)
	piece := ceilDiv(s.blockRows, ceilDiv(threads, s.pool))
	order := shuffle.permutation(s.blocks)
	for i := range s.pool {
		start := s.blockStart(int(order.At(uint64(first + i))))
		for row := 0; row < s.blockRows; row += piece {
			lo, hi, at := start+int64(row), start+int64(min(row+piece, s.blockRows)), i*s.blockRows+row
			group.Go(func() error { return s.batch.load(ctx, s.source, lo, hi, at) })
		}
	}
	return group.Wait()
}

// blockStart lets blocks overlap by at most a row, so that all have one size and the last ends with the table.
func (s *sampler) blockStart(block int) int64 {
	stride, longer := s.rows/int64(s.blocks), s.rows%int64(s.blocks)
	return min(int64(block)*stride+min(int64(block), longer), s.rows-int64(s.blockRows))
}
