// ops.PatchConv as products whose left factor is gathered from the patches as it is read.
#include "patch.cuh"
#include "product.cuh"

// Tap is a channel at an offset from the kernel's centre.
struct Tap {
  int index, channel, dy, dx;
};

INLINE Tap tapOf(const Convolution& c, int index, int channel) {
  return {index, channel, index / c.kernel - c.kernel.value / 2, index % c.kernel - c.kernel.value / 2};
}

INLINE float inputAt(const Convolution& c, const Cell& out, const Tap& t) {
  return valueAt(c.x, rowOf(c.in, out, out.y * c.stride + t.dy, out.x * c.stride + t.dx), c.inChannels.value, t.channel);
}

INLINE float weightAt(const Convolution& c, int in, int tap, int out) {
  return c.weight[(in * c.taps.value + tap) * c.outChannels.value + out];
}

INLINE float outputGrad(const ConvolutionBackward& a, int row, int channel) {
  float dy = valueAt(a.dy, row, a.conv.outChannels.value, channel), y = valueAt(a.conv.y, row, a.conv.outChannels.value, channel);
  return a.conv.relu && y <= 0 ? 0 : dy;
}

struct ConvOutputs {
  const Convolution& c;
  INLINE Cell row(int m) const { return cellOf(c, c.out, m); }
  INLINE Tap term(int k) const { return tapOf(c, k / c.inChannels, k % c.inChannels); }
  INLINE float left(const Cell& out, const Tap& t) const { return inputAt(c, out, t); }
  INLINE float right(const Tap& t, int n) const { return weightAt(c, t.channel, t.index, n); }
  INLINE float finish(int m, int n, float sum) const {
    Cell out = row(m);
    if (c.residual) sum += valueAt(c.residual, rowOf(c.skip, out), c.outChannels.value, n);
    return rowOf(c.out, out) < 0 ? 0 : c.relu ? relu(sum) : sum;
  }
};

KERNEL(conv, THREADS, Convolution) { multiply(blockIdx.x, a.y, a.tiling, ConvOutputs{a}); }

struct ConvInputGrads {
  const ConvolutionBackward& a;
  INLINE Cell row(int m) const { return cellOf(a.conv, a.conv.in, m); }
  INLINE Tap term(int k) const { return tapOf(a.conv, k / a.conv.outChannels, k % a.conv.outChannels); }
  INLINE float left(const Cell& in, const Tap& t) const {
    int y = in.y - t.dy, x = in.x - t.dx, halved = a.conv.stride - 1;
    int row = rowOf(a.conv.out, in, y >> halved, x >> halved);
    return outputGrad(a, (y | x) & halved ? -1 : row, t.channel);
  }
  INLINE float right(const Tap& t, int n) const { return weightAt(a.conv, n, t.index, t.channel); }
  INLINE float finish(int m, int n, float sum) const {
    int i = m * a.inputs.cols + n;
    return gated(sum, a.conv.x, i) + optional(a.addend, i);
  }
};

struct ConvWeightGrads {
  const ConvolutionBackward& a;
  INLINE Tap row(int m) const { return tapOf(a.conv, m % a.conv.taps, m / a.conv.taps); }
  INLINE Cell term(int k) const { return cellOf(a.conv, a.conv.out, k); }
  INLINE float left(const Tap& t, const Cell& out) const { return inputAt(a.conv, out, t); }
  INLINE float right(const Cell& out, int n) const { return outputGrad(a, rowOf(a.conv.out, out), n); }
  INLINE float finish(int, int, float sum) const { return sum; }
};

KERNEL(conv_backward, THREADS, ConvolutionBackward) {
  int block = blockIdx.x;
  if (block < a.weights.blocks) return multiply(block, a.partials, a.weights, ConvWeightGrads{a});
  block -= a.weights.blocks;
  if (block < a.inputs.blocks) return multiply(block, a.dx, a.inputs, ConvInputGrads{a});
  const Convolution& c = a.conv;
  eachElement(block - a.inputs.blocks, a.dResidual, a.residualSize, [&](int i) {
    Cell skip = cellOf(c, c.skip, i / c.outChannels);
    return outputGrad(a, rowOf(c.skip, skip) < 0 ? -1 : rowOf(c.out, skip), i % c.outChannels);
  });
}
