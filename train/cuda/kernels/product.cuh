// The product behind linear layers and convolutions. These are small, so it minimises latency: warps read their
// fragments straight through the cache, and share out the terms when there are few tiles.
//
// A Problem has row(m) and term(k), which work out whatever its left(row, term) and right(term, n) need,
// and finish(m, n, sum), which gives the value to store.
#pragma once
#include "mma.cuh"

__shared__ float tileSums[WARPS][TILE_ROWS][TILE_COLS + 8];

// Tile is a warp's part of a product. The last block's spare warps get a tile below the last row.
struct Tile {
  int split, slice, top, left;

  INLINE Tile(int block, const Tiling& t) : split(block / t.splitBlocks), slice(warpId() & ((1 << t.sliceBits) - 1)) {
    int tile = (block % t.splitBlocks * WARPS + warpId()) >> t.sliceBits;
    top = tile / t.colTiles * TILE_ROWS;
    left = tile % t.colTiles * TILE_COLS;
  }
};

// Indices past an edge are clamped to it, so that no load waits for a branch.
template <class Problem>
INLINE void sumTile(const Tile& tile, const Tiling& t, const Problem& p) {
  int g = fragmentRow(), first = ((tile.split << t.sliceBits) + tile.slice) * t.share;
  int last = tile.top < t.rows ? min(first + t.share, t.terms) : 0;
  auto upper = p.row(min(tile.top + g, t.rows - 1)), lower = p.row(min(tile.top + g + 8, t.rows - 1));
  float sums[TILE_COLS / 8][4] = {};
#pragma unroll 1
  for (; first < last; first += TILE_TERMS) {
    float left[2][4], right[TILE_COLS / 8][4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
      int k = first + 4 * i + fragmentPair();
      auto term = p.term(min(k, last - 1));
      float above = p.left(upper, term), below = p.left(lower, term);
      left[0][i] = k < last ? above : 0;
      left[1][i] = k < last ? below : 0;
#pragma unroll
      for (int j = 0; j < TILE_COLS / 8; j++) right[j][i] = p.right(term, min(tile.left + 8 * j + g, t.cols - 1));
    }
#pragma unroll
    for (int i = 0; i < 4; i += 2) {
      Pair top(left[0][i], left[0][i + 1]), bottom(left[1][i], left[1][i + 1]);
#pragma unroll
      for (int j = 0; j < TILE_COLS / 8; j++) multiplyAdd(sums[j], top, bottom, Pair(right[j][i], right[j][i + 1]));
    }
  }
#pragma unroll
  for (int j = 0; j < TILE_COLS / 8; j++)
#pragma unroll
    for (int i = 0; i < 4; i++) tileSums[warpId()][g + i / 2 * 8][8 * j + 2 * fragmentPair() + i % 2] = sums[j][i];
}

template <class Problem>
INLINE void multiply(int block, float* out, const Tiling& t, const Problem& p) {
  Tile tile(block, t);
  sumTile(tile, t, p);
  __syncthreads();
  int slices = 1 << t.sliceBits, n = tile.left + laneId();
  if (n >= t.cols) return;
  out += tile.split * t.rows * t.cols + n;
#pragma unroll 1
  for (int r = 2 * tile.slice; r < TILE_ROWS && tile.top + r < t.rows; r += 2 * slices) {
    float upper = 0, lower = 0;
#pragma unroll 1
    for (int warp = warpId() - tile.slice, end = warp + slices; warp < end; warp++) {
      upper += tileSums[warp][r][laneId()];
      lower += tileSums[warp][r + 1][laneId()];
    }
    int m = tile.top + r;
    upper = p.finish(m, n, upper);
    lower = p.finish(min(m + 1, t.rows - 1), n, lower);
    out[m * t.cols] = upper;
    if (m + 1 < t.rows) out[(m + 1) * t.cols] = lower;
  }
}
