#include "threads.h"

#include <cstdio>
#include <cstdlib>

#include "standin.h"

Index threadIdx, blockIdx;

// Saves the registers that a callee must keep, and goes on from another stack. swapcontext would make a system call.
extern "C" void switchStacks(void** save, void* resume);
asm(".text; .hidden switchStacks; switchStacks:"
    "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15; mov %rsp, (%rdi);"
    "mov %rsi, %rsp; pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; pop %rax; jmp *%rax");

namespace {

constexpr unsigned LANES = 32, MOST_THREADS = 256, STACK_WORDS = 4096 + 24;
enum State { READY, AT_WARP, AT_BARRIER, DONE };

struct Fiber {
  void* stack;
  State state;
  void (*combine)(void* const*);
} fibers[MOST_THREADS];

alignas(16) void* stacks[MOST_THREADS][STACK_WORDS];
void *operandsOf[MOST_THREADS], *scheduler;
const Kernel* running;
const void* runningArguments;
bool reversed;

void require(bool condition, const char* complaint) {
  if (condition) return;
  fprintf(stderr, "stand-in driver: in block %u, %s\n", blockIdx.x, complaint);
  abort();
}

unsigned nth(unsigned i, unsigned count) { return reversed ? count - 1 - i : i; }

void suspend(State state) {
  fibers[threadIdx.x].state = state;
  switchStacks(&fibers[threadIdx.x].stack, scheduler);
}

void start() {
  running->run(runningArguments);
  suspend(DONE);
}

// runWarp runs a warp as far ahead of the others as it may go, and returns how many of its lanes wait at a barrier.
unsigned runWarp(unsigned first) {
  for (;;) {
    unsigned counts[DONE + 1] = {};
    for (unsigned i = 0; i < LANES; i++) {
      Fiber& fiber = fibers[threadIdx.x = first + nth(i, LANES)];
      if (fiber.state != DONE) switchStacks(&scheduler, fiber.stack);
      counts[fiber.state]++;
    }
    if (counts[AT_WARP] == 0) return counts[AT_BARRIER];
    for (unsigned i = first; i < first + LANES; i++)
      require(fibers[i].state == AT_WARP && fibers[i].combine == fibers[first].combine, "only some lanes reached an operation of their warp");
    fibers[first].combine(operandsOf + first);
  }
}

void runBlock(unsigned threads) {
  poisonSharedMemory();
  for (unsigned i = 0; i < threads; i++) {
    void** top = stacks[i] + STACK_WORDS - 2;
    *top = (void*)start;
    fibers[i] = {top - 6, READY, nullptr};
  }
  for (unsigned waiting = threads; waiting > 0;) {
    waiting = 0;
    for (unsigned warp = 0; warp < threads / LANES; warp++) waiting += runWarp(LANES * nth(warp, threads / LANES));
    require(waiting == 0 || waiting == threads, "only some threads reached a barrier");
  }
}

}  // namespace

void __syncthreads() { suspend(AT_BARRIER); }

void acrossWarp(void* operands, void (*combine)(void* const*)) {
  operandsOf[threadIdx.x] = operands, fibers[threadIdx.x].combine = combine;
  suspend(AT_WARP);
}

void runGrid(const Kernel& kernel, const void* arguments, unsigned blocks) {
  // The order follows a fixed sequence that has no short period, so a repeated graph meets both.
  static unsigned sequence = 1;
  sequence = sequence * 1664525 + 1013904223;
  running = &kernel, runningArguments = arguments, reversed = sequence >> 31;
  for (unsigned block = 0; block < blocks; block++) {
    blockIdx.x = nth(block, blocks);
    runBlock(kernel.threads);
  }
}
