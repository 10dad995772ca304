//go:build gpu

package cuda

// #include "arguments.h"
import "C"

import (
	"math/bits"

	"github.com/sieveline/sieveline/train/ops"
)

// These fill a large card. They decide the order of sums, so they are constants and not read from the card.
const (
	enoughWarps   = 4096
	enoughBlocks  = 1024
	scatterFloats = 1 << 22 // the most partial sums of a table that is split
)

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func divisor(d int) C.Divisor {
	shift := bits.Len(uint(d - 1))
	return C.Divisor{value: C.int(d), magic: C.uint((1<<shift-d)<<32/d + 1), shift: C.uint(shift)}
}

func flag(set bool) C.int {
	if set {
		return 1
	}
	return 0
}

func elementBlocks(size int) int { return ceilDiv(size, C.THREADS*C.ELEMENTS) }

// shareOut gives each slice of at most so many splits a multiple of unit terms, and counts the splits that get any.
func shareOut(terms, slices, most, unit int) (share, splits int) {
	share = ceilDiv(terms, slices*max(most, 1)*unit) * unit
	return share, ceilDiv(terms, slices*share)
}

// tiling divides a product. Only one that may be split needs its outputs collected.
func tiling(rows, cols, terms int, split bool) (t C.Tiling, splits int) {
	colTiles := ceilDiv(cols, C.TILE_COLS)
	tiles, slices := ceilDiv(rows, C.TILE_ROWS)*colTiles, C.WARPS
	for slices > 1 && tiles*slices > enoughWarps {
		slices /= 2
	}
	blocks := ceilDiv(tiles*slices, C.WARPS)
	if split {
		splits = min(enoughBlocks/blocks, ceilDiv(terms, slices*2*C.TILE_TERMS))
	}
	share, splits := shareOut(terms, slices, splits, C.TILE_TERMS)
	return C.Tiling{
		rows: C.int(rows), cols: C.int(cols), terms: C.int(terms), share: C.int(share), sliceBits: C.int(bits.Len(uint(slices - 1))),
		blocks: C.int(blocks * splits), colTiles: divisor(colTiles), splitBlocks: divisor(blocks),
	}, splits
}

// sumsPerBlock is how many of so many sums a block takes.
func sumsPerBlock(count, terms int) int {
	if terms >= C.WARPS && count < enoughBlocks*C.THREADS {
		return C.WARP
	}
	return C.THREADS
}

func sums(count, terms int, split bool) (s C.Sums, splits int) {
	each := sumsPerBlock(count, terms)
	blocks, slices := ceilDiv(count, each), C.THREADS/each
	if split {
		splits = min(enoughBlocks/blocks, ceilDiv(terms, slices*8))
	}
	share, splits := shareOut(terms, slices, splits, 1)
	return C.Sums{
		count: C.int(count), terms: C.int(terms), share: C.int(share), slices: C.int(slices),
		blocks: C.int(blocks * splits), splitBlocks: divisor(blocks),
	}, splits
}

func scatter(table ops.Shape, terms int) (s C.Scatter, blocks, splits int) {
	colTiles := ceilDiv(table.Cols, C.WARP)
	blocks = ceilDiv(table.Rows, C.SCATTER_ROWS) * colTiles
	share, splits := shareOut(terms, C.WARPS, min(scatterFloats/table.Size(), 2*enoughBlocks/blocks), C.WARP)
	return C.Scatter{
		rows: C.int(table.Rows), cols: C.int(table.Cols), terms: C.int(terms), share: C.int(share),
		colTiles: divisor(colTiles), splitBlocks: divisor(blocks),
	}, blocks * splits, splits
}
