#include "norm.cuh"
#include "product.cuh"

struct Dense {
  INLINE int row(int m) const { return m; }
  INLINE int term(int k) const { return k; }
};

struct LinearOutputs : Dense {
  const Linear& a;
  INLINE float left(int m, int k) const { return a.x[m * a.tiling.terms + k]; }
  INLINE float right(int k, int n) const { return a.weight[k * a.tiling.cols + n]; }
  INLINE float finish(int m, int n, float sum) const {
    sum += a.bias[n];
    return (a.relu ? relu(sum) : sum) + optional(a.residual, m * a.tiling.cols + n);
  }
};

KERNEL(linear, THREADS, Linear) {
  if (a.norm.rows > 0) {
    // Every tile of these rows writes them, with the same bits, and reads them only after its own writes.
    Tile tile(blockIdx.x, a.tiling);
    int end = min(tile.top + TILE_ROWS, a.norm.rows);
#pragma unroll 1
    for (int row = tile.top + tile.slice; row < end; row += 1 << a.tiling.sliceBits) normalise(a.norm, row);
    __syncthreads();
  }
  multiply(blockIdx.x, a.y, a.tiling, LinearOutputs{{}, a});
}

struct LinearGrads : Dense {
  const LinearBackward& a;
  INLINE int in() const { return a.inputs.cols; }
  INLINE int out() const { return a.inputs.terms; }
  INLINE float dy(int row, int col) const { return gated(a.dy[row * out() + col], a.rectified, row * out() + col); }
};

struct LinearInputGrads : LinearGrads {
  INLINE float left(int m, int k) const { return dy(m, k); }
  INLINE float right(int k, int n) const { return a.weight[n * out() + k]; }
  INLINE float finish(int m, int n, float sum) const { return gated(sum, a.gate, m * in() + n) + optional(a.addend, m * in() + n); }
};

// The bias is the weight of one more input, which is always 1.
struct LinearWeightGrads : LinearGrads {
  INLINE float left(int m, int k) const { return m < in() ? a.x[k * in() + m] : 1; }
  INLINE float right(int k, int n) const { return dy(k, n); }
  INLINE float finish(int, int, float sum) const { return sum; }
};

KERNEL(linear_backward, THREADS, LinearBackward) {
  int block = blockIdx.x;
  if (block < a.weights.blocks) return multiply(block, a.partials, a.weights, LinearWeightGrads{{{}, a}});
  multiply(block - a.weights.blocks, a.dx, a.inputs, LinearInputGrads{{{}, a}});
}
