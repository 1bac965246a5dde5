// The CPU kernels. This folder is compiled once for each instruction set, which HK_ISA names.
#pragma once

#include "core/backend.h"
#include "core/parallel.h"

#define HK_JOIN_EXPANDED(name, suffix) name##_##suffix
#define HK_JOIN(name, suffix) HK_JOIN_EXPANDED(name, suffix)
#define HK_CPU_KERNEL(name) HK_JOIN(hk_##name, HK_ISA)

#define HK_DECLARE_KERNEL(name, job) void HK_CPU_KERNEL(name)(hk_context *, const job *);
HK_KERNELS(HK_DECLARE_KERNEL)

// Elements in a task that spends about a nanosecond on each: enough to repay waking a thread.
constexpr int64_t HK_GRAIN = 1 << 15;
