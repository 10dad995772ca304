//go:build gpu

#define _GNU_SOURCE
#include <cuda.h>
#include <dlfcn.h>

// gorgonia.org/cu calls cuInit as the program starts, and exits if there is no GPU. This definition takes that call,
// so that such a machine gets a proper error, and commands that use no GPU do not wait for the driver.
__attribute__((visibility("hidden"))) CUresult cuInit(unsigned flags) { return CUDA_SUCCESS; }

CUresult startDriver(void) {
  CUresult (*start)(unsigned) = dlsym(RTLD_NEXT, "cuInit");
  return start ? start(0) : CUDA_ERROR_NOT_FOUND;
}
