// The ops that read rows of a table: embeddings, and the stem of the ResNet.
#include "patch.cuh"

__shared__ float tableSums[WARPS][SCATTER_ROWS][WARP];

// scatter adds value(k, column) to row target(k) of a table, without atomics. A block owns 32 rows and columns.
// Each warp looks through its share of the terms for those rows, and adds them in order to a copy of its own.
template <class Target, class Value>
INLINE void scatter(float* partials, const Scatter& s, Target target, Value value) {
  int split = (int)blockIdx.x / s.splitBlocks, tile = (int)blockIdx.x % s.splitBlocks;
  int top = tile / s.colTiles * SCATTER_ROWS, col = tile % s.colTiles * WARP + laneId();
  for (int r = 0; r < SCATTER_ROWS; r++) tableSums[warpId()][r][laneId()] = 0;
  int first = (split * WARPS + warpId()) * s.share, last = min(first + s.share, s.terms);
#pragma unroll 1
  for (; first < last; first += WARP) {
    int row = first + laneId() < last ? target(first + laneId()) - top : -1;
    unsigned found = __ballot_sync(~0u, row >= 0 && row < SCATTER_ROWS);
    while (found) {
      // Four at a time, so that their loads overlap.
      int lanes[4];
      float values[4];
#pragma unroll
      for (int i = 0; i < 4; i++, found &= found - 1) {
        lanes[i] = __ffs(found) - 1;
        values[i] = found && col < s.cols ? value(first + lanes[i], col) : 0;
      }
#pragma unroll
      for (int i = 0; i < 4; i++)
        if (lanes[i] >= 0) tableSums[warpId()][__shfl_sync(~0u, row, lanes[i])][laneId()] += values[i];
    }
  }
  __syncthreads();
  for (int r = warpId(); r < SCATTER_ROWS && top + r < s.rows && col < s.cols; r += WARPS) {
    float sum = 0;
    for (int warp = 0; warp < WARPS; warp++) sum += tableSums[warp][r][laneId()];
    partials[(split * s.rows + top + r) * s.cols + col] = sum;
  }
}

INLINE int tableRow(const Embedding& a, int i) { return a.ids[i] + (a.offsets ? a.offsets[i % a.bag] : 0); }

KERNEL(embedding, THREADS, Embedding) {
  auto term = [&](int i, int k) { return a.table[tableRow(a, i / a.cols * a.bag.value + k) * a.cols.value + i % a.cols]; };
  eachSum(blockIdx.x, a.sums, term, [&](int, int i, float sum) { a.y[i] = sum; });
}

KERNEL(embedding_backward, THREADS, Embedding) {
  scatter(a.partials, a.scatter, [&](int i) { return tableRow(a, i); }, [&](int i, int col) { return a.dy[i / a.bag * a.cols.value + col]; });
}

// stemTap gives the tap that an output row copies, counted through the whole weight, or −1 if the row is not live.
INLINE int stemTap(const Convolution& c, int row) {
  Cell out = cellOf(c, c.out, row);
  int size = c.kernel.value, y = out.m - out.y * c.stride + size / 2, x = out.n - out.x * c.stride + size / 2;
  return rowOf(c.out, out) < 0 ? -1 : (c.points[out.example * c.columns + 2] * size + y) * size + x;
}

KERNEL(stem, THREADS, Convolution) {
  eachElement(blockIdx.x, a.y, a.size, [&](int i) {
    return relu(valueAt(a.weight, stemTap(a, i / a.outChannels), a.outChannels.value, i % a.outChannels));
  });
}

KERNEL(stem_backward, THREADS, StemBackward) {
  auto grad = [&](int row, int col) { return gated(a.dy[row * a.scatter.cols + col], a.conv.y, row * a.scatter.cols + col); };
  scatter(a.partials, a.scatter, [&](int row) { return stemTap(a.conv, row); }, grad);
}
