// Package cuda runs the plans of package graph on NVIDIA GPUs. It is empty without the build tag gpu.
//
// Binding a plan chooses its kernels and their arguments once, and captures them as one CUDA graph.
// No sum uses atomics, and the division of work depends on shapes alone, so equal operands give equal bits.
package cuda
