// Each loss leaves one partial sum a block. When training it writes its gradient in the same pass.
#include "block.cuh"

INLINE float weightOf(const Loss& a, int label) { return label < 0 ? 0 : a.weights ? a.weights[label] : 1; }

INLINE void storeLoss(const Loss& a, float loss) {
  loss = sumBlock(loss);
  if (threadIdx.x == 0) a.partials[blockIdx.x] = loss;
}

// A thread takes a row.
KERNEL(binary_loss, THREADS, Loss) {
  int row = blockIdx.x * THREADS + threadIdx.x;
  float loss = 0;
  if (row < a.rows) {
    int label = a.labels[row];
    float sign = 1 - 2 * label, against = label < 0 ? 0 : sign * a.logits[row], weight = weightOf(a, label);
    loss = weight * (relu(against) + log1pf(expf(-fabsf(against))));
    if (a.dLogits) a.dLogits[row] = *a.seed * weight * sign / (1 + expf(-against));
  }
  storeLoss(a, loss);
}

// A warp takes a row.
KERNEL(softmax_loss, THREADS, Loss) {
  int row = blockIdx.x * WARPS + warpId();
  float loss = 0;
  if (row < a.rows) {
    const float* logits = a.logits + row * a.classes;
    int label = a.labels[row];
    float top = negativeInfinity(), sum = 0, weight = weightOf(a, label);
    for (int c = laneId(); c < a.classes; c += WARP) top = fmaxf(top, logits[c]);
    top = maxLanes(top);
    for (int c = laneId(); c < a.classes; c += WARP) sum += expf(logits[c] - top);
    sum = sumLanes(sum);
    if (label >= 0 && laneId() == 0) loss = weight * (top - logits[label] + logf(sum));
    for (int c = laneId(); a.dLogits && c < a.classes; c += WARP)
      a.dLogits[row * a.classes + c] = label < 0 ? 0 : *a.seed * weight * (expf(logits[c] - top) / sum - (c == label));
  }
  storeLoss(a, loss);
}
