// Elementwise kernels, sums of rows, and LayerNorm.
#include "norm.cuh"

KERNEL(finish, THREADS, Finish) {
  eachElement(blockIdx.x, a.y, a.size, [&](int i) {
    float x = gated(a.x[i], a.gate, i) + optional(a.table, i % a.period);
    return (a.relu ? relu(x) : x) + optional(a.addend, i);
  });
}

KERNEL(columns, THREADS, Columns) {
  auto store = [&](int split, int col, float sum) { a.partials[split * a.sums.count + col] = sum; };
  if (!a.masked) return eachSum(blockIdx.x, a.sums, [&](int col, int row) { return a.x[row * a.sums.count + col]; }, store);
  auto term = [&](int col, int row) {
    int i = row * a.sums.count + col;
    return a.masked[i] = gated(a.x[i], a.gate, i);
  };
  eachSum(blockIdx.x, a.sums, term, store);
}

KERNEL(pool, THREADS, Pool) {
  auto term = [&](int i, int k) { return a.x[(i / a.cols * a.group.value + k) * a.cols.value + i % a.cols]; };
  eachSum(blockIdx.x, a.sums, term, [&](int, int i, float sum) { a.y[i] = a.scale * sum; });
}

KERNEL(pool_backward, THREADS, Pool) {
  eachElement(blockIdx.x, a.x, a.size, [&](int i) { return a.scale * a.y[i / a.cols / a.group * a.cols.value + i % a.cols]; });
}

KERNEL(layer_norm, THREADS, Norm) {
  int row = blockIdx.x * WARPS + warpId();
  if (row < a.rows) normalise(a, row);
}

// The first blocks sum the gain's and the bias's gradients, and each warp of the others takes a row.
KERNEL(layer_norm_backward, THREADS, NormBackward) {
  const Norm& n = a.norm;
  auto unit = [&](int row, int col) { return (n.x[row * n.cols + col] - n.moments[2 * row]) * n.moments[2 * row + 1]; };
  if ((int)blockIdx.x < a.sums.blocks) {
    auto term = [&](int i, int row) { return i < n.cols ? a.dy[row * n.cols + i] * unit(row, i) : a.dy[row * n.cols + i - n.cols]; };
    return eachSum(blockIdx.x, a.sums, term, [&](int split, int i, float sum) { a.partials[split * a.sums.count + i] = sum; });
  }
  int row = (blockIdx.x - a.sums.blocks) * WARPS + warpId();
  if (row >= n.rows) return;
  auto grad = [&](int col) { return a.dy[row * n.cols + col] * n.gain[col]; };
  float shift = 0, slope = 0;
#pragma unroll 2
  for (int c = laneId(); c < n.cols; c += WARP) shift += grad(c), slope += grad(c) * unit(row, c);
  shift = sumLanes(shift) / n.cols, slope = sumLanes(slope) / n.cols;
#pragma unroll 2
  for (int c = laneId(), i = row * n.cols + c; c < n.cols; c += WARP, i += WARP)
    a.dx[i] = n.moments[2 * row + 1] * (grad(c) - shift - slope * unit(row, c)) + optional(a.addend, i);
}
