// The threads of a block, as fibers that run until they meet a barrier or an operation of their warp.
#pragma once

struct Index {
  unsigned x;
};
extern Index threadIdx, blockIdx;

void __syncthreads();

// acrossWarp waits for all 32 lanes, and has one of them call combine with the operands of each.
void acrossWarp(void* operands, void (*combine)(void* const* lanes));
