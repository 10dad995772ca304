// The geometry of ops.Patch.
#pragma once
#include "block.cuh"

// Cell is the place (y, x) in a feature map of the example whose single 1 is at (m, n).
struct Cell {
  int example, m, n, y, x;
};

INLINE int origin(const Patch& p, int point) { return (point - p.before) >> p.halvings; }

INLINE bool reaches(const Patch& p, int point, int extent, int at) {
  return (at >= max(origin(p, point), 0)) & (at < extent) & (at <= (point + p.after) >> p.halvings);
}

INLINE Cell cellOf(const Convolution& c, const Patch& p, int row) {
  int example = row / p.cells, local = row % p.cells;
  int m = c.points[example * c.columns], n = c.points[example * c.columns + 1];
  return {example, m, n, origin(p, m) + local / p.size, origin(p, n) + local % p.size};
}

// rowOf gives the row that stores (y, x) for a cell's example, or −1 unless that place is live.
INLINE int rowOf(const Patch& p, const Cell& c, int y, int x) {
  int row = c.example * p.cells.value + (y - origin(p, c.m)) * p.size.value + x - origin(p, c.n);
  return reaches(p, c.m, p.height, y) & reaches(p, c.n, p.width, x) ? row : -1;
}

INLINE int rowOf(const Patch& p, const Cell& c) { return rowOf(p, c, c.y, c.x); }

// valueAt reads a channel of a row from rowOf.
INLINE float valueAt(const float* values, int row, int channels, int channel) { return row < 0 ? 0 : values[row * channels + channel]; }
