// The simulator's threads. A fiber runs one thread after another, and a new fiber is needed only
// when a thread has to wait for others, so a kernel without barriers never switches.
#include "cuda_runtime.h"

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>
#include <random>
#include <sanitizer/common_interface_defs.h>
#include <ucontext.h>
#include <vector>

dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace simulator {
namespace {

constexpr unsigned WARP = 32;

struct Fiber {
    std::array<char, 1 << 16> stack;
    ucontext_t context;
    dim3 thread;
};

struct Meeting {
    std::vector<Fiber *> waiting;
    // Two sets, since a lane can reach the next meeting before another has read this one's.
    std::array<std::array<uint64_t, WARP>, 2> values;
    unsigned held = 0;
};

std::mt19937 shuffler; // NOLINT(bugprone-random-generator-seed): runs must repeat.
std::vector<std::unique_ptr<Fiber>> all_fibers;
std::vector<Fiber *> idle, ready;
std::vector<unsigned> unstarted;
Meeting block_meeting;
std::array<Meeting, WARP> warp_meetings;
const std::function<void()> *thread_body;
Fiber *running;

ucontext_t scheduler;
const void *scheduler_stack;
size_t scheduler_stack_size;

// swapcontext would do, but under ASan it clears the whole stack's shadow at every switch.
void switch_to(ucontext_t &from, const ucontext_t &to, const void *stack, size_t stack_size) {
    void *fake_stack = nullptr;
    volatile bool has_left = false;
    getcontext(&from);
    if (!has_left) {
        has_left = true;
        __sanitizer_start_switch_fiber(&fake_stack, stack, stack_size);
        setcontext(&to);
    }
    __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);
}

void suspend() { switch_to(running->context, scheduler, scheduler_stack, scheduler_stack_size); }

void run_threads() {
    __sanitizer_finish_switch_fiber(nullptr, nullptr, nullptr);
    while (true) {
        while (!unstarted.empty()) {
            threadIdx = running->thread = {unstarted.back(), 0, 0};
            unstarted.pop_back();
            (*thread_body)();
        }
        idle.push_back(running);
        suspend();
    }
}

Fiber *new_fiber() {
    Fiber &fiber = *all_fibers.emplace_back(std::make_unique<Fiber>());
    getcontext(&fiber.context);
    fiber.context.uc_stack = {fiber.stack.data(), 0, fiber.stack.size()};
    makecontext(&fiber.context, run_threads, 0);
    return &fiber;
}

Fiber *idle_fiber() {
    if (idle.empty()) return new_fiber();
    Fiber *fiber = idle.back();
    idle.pop_back();
    return fiber;
}

void meet(Meeting &meeting, size_t expected) {
    meeting.waiting.push_back(running);
    if (meeting.waiting.size() == expected) {
        ready.insert(ready.end(), meeting.waiting.begin(), meeting.waiting.end());
        meeting.waiting.clear();
        meeting.held++;
    }
    suspend();
}

std::vector<unsigned> shuffled(unsigned count) {
    std::vector<unsigned> order(count);
    std::iota(order.begin(), order.end(), 0U);
    std::ranges::shuffle(order, shuffler);
    return order;
}

void run_block() {
    unstarted = shuffled(blockDim.x);
    while (!ready.empty() || !unstarted.empty()) {
        if (ready.empty()) ready.push_back(idle_fiber());
        std::swap(ready[shuffler() % ready.size()], ready.back());
        running = ready.back();
        ready.pop_back();
        threadIdx = running->thread;
        switch_to(scheduler, running->context, running->stack.data(), running->stack.size());
    }
    if (idle.size() != all_fibers.size())
        fail("some threads wait at a barrier, shuffle or vote that the others never reach");
}

} // namespace

void run_grid(unsigned blocks, unsigned threads, const std::function<void()> &thread) {
    // An empty switch, to learn the bounds of this host thread's stack.
    void *fake_stack = nullptr;
    __sanitizer_start_switch_fiber(&fake_stack, nullptr, 0);
    __sanitizer_finish_switch_fiber(fake_stack, &scheduler_stack, &scheduler_stack_size);
    __sanitizer_start_switch_fiber(&fake_stack, scheduler_stack, scheduler_stack_size);
    __sanitizer_finish_switch_fiber(fake_stack, nullptr, nullptr);

    gridDim = {blocks, 1, 1};
    blockDim = {threads, 1, 1};
    thread_body = &thread;
    for (const unsigned block : shuffled(blocks)) {
        blockIdx = {block, 0, 0};
        run_block();
    }
}

void meet_block() { meet(block_meeting, blockDim.x); }

const uint64_t *meet_warp(unsigned mask, uint64_t value) {
    if (mask != ~0U) fail("only whole warps can shuffle or vote");
    Meeting &meeting = warp_meetings[threadIdx.x / WARP];
    auto &values = meeting.values[meeting.held % 2];
    values[threadIdx.x % WARP] = value;
    meet(meeting, WARP);
    return values.data();
}

} // namespace simulator
