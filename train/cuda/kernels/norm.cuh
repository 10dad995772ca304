#pragma once
#include "block.cuh"

// normalise runs LayerNorm on one row, with a whole warp.
INLINE void normalise(const Norm& n, int row) {
  const float* x = n.x + row * n.cols;
  float sum = 0, squares = 0;
#pragma unroll 2
  for (int c = laneId(); c < n.cols; c += WARP) sum += x[c];
  float mean = sumLanes(sum) / n.cols;
#pragma unroll 2
  for (int c = laneId(); c < n.cols; c += WARP) squares += (x[c] - mean) * (x[c] - mean);
  float scale = rsqrtf(sumLanes(squares) / n.cols + n.epsilon);
#pragma unroll 2
  for (int c = laneId(); c < n.cols; c += WARP) n.y[row * n.cols + c] = (x[c] - mean) * scale * n.gain[c] + n.bias[c];
  if (laneId() == 0) n.moments[2 * row] = mean, n.moments[2 * row + 1] = scale;
}
