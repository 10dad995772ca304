// The kernels that multiply matrices. They make one module for each PRECISION.
#include "attention.cuh"
#include "conv.cuh"
#include "linear.cuh"
