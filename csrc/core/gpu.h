// What the bindings need of the CUDA runtime. A build without CUDA links no_gpu.c instead.
#pragma once

#include "core/context.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hk_fence hk_fence;

typedef struct {
    const hk_backend *backend;
    // The number of GPUs, and which is current.
    int (*count)(int *current);
    // The first GPU, or why there is none.
    void (*describe)(char *text, size_t size);
    // Makes the context's device current, and finds out whether its stream is capturing.
    void (*enter)(hk_context *);
    void (*leave)(hk_context *);
    void (*wait)(hk_context *);

    // Memory of our own, in the order of the device's default stream.
    void *(*allocate)(hk_context *, int64_t bytes);
    void (*free)(int device, void *);
    // Makes `stream` wait for the work so far on the context's.
    void (*hand_over)(hk_context *, void *stream);

    // A fence guards arrays that an object keeps. Another stream waits at it until they have been
    // written, and freeing it waits until that stream has read them.
    hk_fence *(*new_fence)(hk_context *);
    void (*before_reading)(hk_context *, hk_fence *);
    void (*after_reading)(hk_context *, hk_fence *);
    void (*free_fence)(hk_fence *);
} hk_gpu_runtime;

extern const hk_gpu_runtime hk_gpu;

#ifdef __cplusplus
}
#endif
