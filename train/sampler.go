package train

import (
	"context"

	"github.com/sieveline/sieveline/train/nets"
)

// These sizes decide the order of the rows, so they are constants and not settings.
const (
	wholeBytes = 256 << 20 // a table up to this size is loaded once
	poolBytes  = 64 << 20  // a larger one is loaded in pools of this size,
	poolBlocks = 256       // each made of this many blocks of consecutive rows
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
		rows := max(int(poolBytes/poolBlocks/size), 16*c.window, ceilDiv(2*c.examples*c.window, poolBlocks))
		s.blocks = ceilDiv(int(c.rows), rows)
		s.blockRows, s.pool = ceilDiv(int(c.rows), s.blocks), min(poolBlocks, s.blocks)
	}
	s.batch = batch{newTable(task, s.pool*s.blockRows), make([]int, c.examples), c.window}
	return s
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// draw returns the batch of a step, counted from 0. It is valid until the next call.
func (s *sampler) draw(ctx context.Context, step int) (batch, error) {
	epoch, perStep := step/s.epoch, s.examples*s.window
	poolSteps := s.pool * s.blockRows / perStep
	pool, position := step%s.epoch/poolSteps, step%s.epoch%poolSteps*perStep
	// The last pool may be short. It moves back to fit, and so repeats some blocks.
	first := min(pool*s.pool, s.blocks-s.pool)
	if err := s.load(ctx, epoch, first); err != nil {
		return batch{}, err
	}
	// Windows start at random rows, because on a fixed grid the position would leak n modulo the window.
	windows, order := s.key.with(forWindows).with(step), s.key.with(forRows).with(epoch).with(pool)
	for i := range s.batch.starts {
		if s.window > 1 {
			k := windows.with(i)
			s.batch.starts[i] = k.below(s.pool)*s.blockRows + k.with(0).below(s.blockRows-s.window+1)
		} else {
			s.batch.starts[i] = order.permute(position+i, s.pool*s.blockRows)
		}
	}
	return s.batch, nil
}

// load fills the table with the blocks from a place onward in an epoch's shuffle.
func (s *sampler) load(ctx context.Context, epoch, first int) error {
	if s.pool == s.blocks {
		epoch = 0
	}
	shuffle := s.key.with(forBlocks).with(epoch)
	if s.loaded == shuffle.with(first) {
		return nil
	}
	// Blocks overlap by at most a row, so that all have one size and the last ends with the table.
	stride, longer := s.rows/int64(s.blocks), s.rows%int64(s.blocks)
	for i := range s.pool {
		block := int64(shuffle.permute(first+i, s.blocks))
		lo := min(block*stride+min(block, longer), s.rows-int64(s.blockRows))
		if err := s.batch.load(ctx, s.source, lo, lo+int64(s.blockRows), i*s.blockRows); err != nil {
			return err
		}
	}
	s.loaded = shuffle.with(first)
	return nil
}
