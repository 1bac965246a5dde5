// Bindings for GPU memory of our own, its export through DLPack, and fences.
#include "core/gpu.h"
#include "python/view.h"

#include <stdlib.h>

#define MEMORY_CAPSULE "hopkit.memory"

typedef struct {
    void *data;
    int device;
} device_memory;

static PyObject *count_gpus(PyObject *, PyObject *const *, Py_ssize_t) {
    int current = 0;
    // The first call starts the driver, which is slow.
    PyThreadState *state = PyEval_SaveThread();
    int devices = hk_gpu.count(&current);
    PyEval_RestoreThread(state);
    return Py_BuildValue("ii", devices, current);
}

static PyObject *describe_gpu(PyObject *, PyObject *const *, Py_ssize_t) {
    char text[300];
    hk_gpu.describe(text, sizeof text);
    return PyUnicode_FromString(text);
}

static void destroy_memory(PyObject *capsule) {
    device_memory *memory = PyCapsule_GetPointer(capsule, MEMORY_CAPSULE);
    hk_gpu.free(memory->device, memory->data);
    free(memory);
}

HK_BINDING(new_memory) {
    HK_BEGIN(call);
    int64_t bytes = hk_take_count(&call, "the size");
    HK_RUN(&call, data, hk_gpu.allocate, bytes);
    if (!hk_ok(&call.context)) return hk_return(&call);
    device_memory *memory = malloc(sizeof *memory);
    PyObject *capsule = memory ? PyCapsule_New(memory, MEMORY_CAPSULE, destroy_memory) : PyErr_NoMemory();
    if (capsule) {
        *memory = (device_memory){data, call.context.device};
    } else {
        hk_gpu.free(call.context.device, data);
        free(memory);
    }
    return capsule;
}

HK_BINDING(hand_over) {
    HK_BEGIN(call);
    PyObject *stream = hk_take_object(&call);
    void *handle = hk_ok(&call.context) ? PyLong_AsVoidPtr(stream) : nullptr;
    if (PyErr_Occurred()) hk_hold(&call, nullptr);
    if (hk_ok(&call.context)) hk_gpu.hand_over(&call.context, handle);
    return hk_return(&call);
}

// Either kind of managed tensor, with room for its axes. Each one's context is the memory's capsule.
typedef struct {
    union {
        DLManagedTensor legacy;
        DLManagedTensorVersioned versioned;
    };
    int64_t shape[HK_MAX_DIMS], strides[HK_MAX_DIMS];
} exported_tensor;

// A consumer may call this on any thread, and even after the interpreter has ended.
static void release_export(void *exported, PyObject *memory) {
    if (Py_IsInitialized()) {
        PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF(memory);
        PyGILState_Release(state);
    }
    free(exported);
}

static void delete_legacy(DLManagedTensor *tensor) { release_export(tensor, tensor->manager_ctx); }

static void delete_versioned(DLManagedTensorVersioned *tensor) { release_export(tensor, tensor->manager_ctx); }

// A consumer renames the capsule when it takes over.
static void destroy_export(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, "dltensor")) delete_legacy(PyCapsule_GetPointer(capsule, "dltensor"));
    else if (PyCapsule_IsValid(capsule, "dltensor_versioned"))
        delete_versioned(PyCapsule_GetPointer(capsule, "dltensor_versioned"));
}

// Takes the host's place, the memory, a byte offset, a dtype, whether to version it, and the sizes.
HK_BINDING(export_memory) {
    HK_BEGIN(call);
    PyObject *owner = hk_take_object(&call);
    int64_t offset = hk_take_count(&call, "offset");
    hk_dtype dtype = hk_take_dtype(&call);
    bool is_versioned = hk_take_flag(&call);
    hk_shape shape = {};
    while (call.taken < call.count && shape.ndim < HK_MAX_DIMS)
        shape.sizes[shape.ndim++] = hk_take_count(&call, "a size");
    if (!hk_ok(&call.context)) return hk_return(&call);
    const device_memory *memory = PyCapsule_GetPointer(owner, MEMORY_CAPSULE);
    exported_tensor *exported = memory ? calloc(1, sizeof *exported) : nullptr;
    if (!exported) return memory ? PyErr_NoMemory() : nullptr;

    uint64_t stride = 1;
    for (int axis = shape.ndim - 1; axis >= 0; stride *= (uint64_t)shape.sizes[axis--]) {
        exported->shape[axis] = shape.sizes[axis];
        exported->strides[axis] = (int64_t)stride;
    }
    DLTensor tensor = {(char *)memory->data + offset,
                       {kDLCUDA, memory->device},
                       shape.ndim,
                       hk_dlpack_dtype(dtype),
                       exported->shape,
                       exported->strides,
                       0};
    if (is_versioned) exported->versioned = (DLManagedTensorVersioned){{1, 0}, owner, delete_versioned, 0, tensor};
    else exported->legacy = (DLManagedTensor){tensor, owner, delete_legacy};
    PyObject *capsule = PyCapsule_New(exported, is_versioned ? "dltensor_versioned" : "dltensor", destroy_export);
    if (capsule) Py_INCREF(owner);
    else free(exported);
    return capsule;
}

// The capsule holds the guarded arrays, so that they outlive the fence's last wait.
static void destroy_fence(PyObject *capsule) {
    hk_gpu.free_fence(PyCapsule_GetPointer(capsule, HK_FENCE_CAPSULE));
    Py_XDECREF((PyObject *)PyCapsule_GetContext(capsule));
}

// None under CUDA graph capture, where the arrays are not written until the graph runs.
HK_BINDING(new_fence) {
    HK_BEGIN(call);
    PyObject *arrays = hk_take_object(&call);
    hk_fence *fence = hk_ok(&call.context) && !call.context.capturing ? hk_gpu.new_fence(&call.context) : nullptr;
    if (!fence) return hk_return(&call);
    PyObject *capsule = PyCapsule_New(fence, HK_FENCE_CAPSULE, destroy_fence);
    if (capsule) PyCapsule_SetContext(capsule, Py_NewRef(arrays));
    else hk_gpu.free_fence(fence);
    return capsule;
}

PyMethodDef hk_device_methods[] = {
    HK_METHOD(count_gpus),
    HK_METHOD(describe_gpu),
    HK_METHOD(new_memory),
    HK_METHOD(hand_over),
    HK_METHOD(export_memory),
    HK_METHOD(new_fence),
    {},
};
