// Package driver is the little of the CUDA driver and of cuBLAS that the GPU back end needs.
// It is empty without the build tag gpu.
package driver
