// A stand-in for the CUDA driver and for cuBLAS, which runs the kernels' own source on the host. It is for tests alone.
//
// It is stricter than a card wherever it can be. Work runs only when the host waits for it, fresh memory and shared
// memory hold NaN, each allocation ends at an unreadable page, and the order of blocks and threads flips at each launch.
#pragma once
#include <cuda.h>

#include <functional>
#include <map>
#include <string>

struct Kernel {
  void (*run)(const void* arguments);
  size_t argumentBytes;
  unsigned threads;
};

// threads.cc
void runGrid(const Kernel& kernel, const void* arguments, unsigned blocks);
// kernels.cc
std::map<std::string, Kernel>& kernels();
void setPrecision(const std::string& name);
void poisonSharedMemory();
float roundedToTF32(float x);
float roundedToBF16(float x);
// driver.cc
CUresult enqueue(CUstream stream, std::function<void()> work);
