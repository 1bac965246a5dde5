// The life of a call: its device, what it holds, what it asks of Python, and how it ends.
#include "python/call.h"

#include "core/gpu.h"
#include "python/view.h"

hk_python_hooks hk_python;

void hk_release_gil(hk_call *call) { call->released = PyEval_SaveThread(); }

void hk_retake_gil(hk_call *call) {
    PyEval_RestoreThread(call->released);
    call->released = nullptr;
}

// Ops call back with or without the GIL. These two bracket the Python in a callback.
static bool enter_python(hk_call *call) {
    bool was_released = call->released != nullptr;
    if (was_released) hk_retake_gil(call);
    return was_released;
}

static void leave_python(hk_call *call, bool was_released) {
    if (was_released) hk_release_gil(call);
}

static void fail_with_python_error(hk_call *call) {
    if (hk_ok(&call->context)) hk_fail(&call->context, HK_HOST_ERROR, "see the Python exception");
}

static PyObject *append_to(hk_call *call, PyObject **list, PyObject *object) {
    if (object && !*list) *list = PyList_New(0);
    bool appended = object && *list && PyList_Append(*list, object) == 0;
    Py_XDECREF(object);
    if (!appended) fail_with_python_error(call);
    return appended ? object : nullptr;
}

PyObject *hk_hold(hk_call *call, PyObject *object) { return append_to(call, &call->held, object); }

static PyObject *empty_in_place(hk_call *call, const hk_array *array) {
    PyObject *shape = hk_hold(call, PyTuple_New(array->shape.ndim));
    for (int axis = 0; shape && axis < array->shape.ndim; axis++) {
        PyObject *size = PyLong_FromLong(array->shape.sizes[axis]);
        if (!size || PyTuple_SetItem(shape, axis, size) < 0) return nullptr;
    }
    PyObject *dtype = PyTuple_GetItem(hk_python.dtype_names, array->dtype);
    return shape ? PyObject_CallMethodObjArgs(call->place, hk_python.names.empty, shape, dtype, nullptr) : nullptr;
}

static void allocate(hk_context *context, hk_array *array) {
    hk_call *call = (hk_call *)context;
    bool was_released = enter_python(call);
    bool is_numpy = call->place == hk_python.host_place && array->dtype != HK_BFLOAT16;
    array->owner = hk_hold(call, is_numpy ? hk_new_numpy(array) : empty_in_place(call, array));
    if (array->owner) array->data = hk_view(call, array->owner, "a result").array.data;
    leave_python(call, was_released);
}

static long held_long(hk_call *call, PyObject *object) {
    long value = hk_hold(call, object) ? PyLong_AsLong(object) : 0;
    if (value == -1 && PyErr_Occurred()) fail_with_python_error(call);
    return value;
}

static int thread_count(hk_context *context) {
    hk_call *call = (hk_call *)context;
    bool was_released = enter_python(call);
    long count = held_long(call, PyObject_CallNoArgs(hk_python.thread_count));
    leave_python(call, was_released);
    return (int)hk_max(count, 1);
}

static void check_signals(hk_context *context) {
    hk_call *call = (hk_call *)context;
    bool was_released = enter_python(call);
    if (PyErr_CheckSignals() < 0) fail_with_python_error(call);
    leave_python(call, was_released);
}

static const hk_host python_host = {allocate, thread_count, check_signals};

hk_call hk_call_begin(PyObject *const *args, Py_ssize_t count) {
    hk_call call = {.context = {.backend = hk_cpu_backend(), .host = &python_host, .device = HK_CPU, .check = true},
                    .args = args,
                    .count = count};
    call.place = hk_take_object(&call);
    if (call.place == hk_python.host_place || !hk_ok(&call.context)) return call;
    call.context.device = (int)held_long(&call, PyObject_GetAttr(call.place, hk_python.names.device));
    if (call.context.device == HK_CPU || !hk_ok(&call.context)) return call;

    call.context.backend = hk_gpu.backend;
    PyObject *stream = hk_hold(&call, PyObject_CallMethodObjArgs(call.place, hk_python.names.stream, nullptr));
    if (stream) call.context.stream = PyLong_AsVoidPtr(stream);
    if (hk_ok(&call.context)) hk_gpu.enter(&call.context);
    call.entered = hk_ok(&call.context);
    return call;
}

void hk_pass_fence(hk_call *call, PyObject *fence) {
    if (!call->entered || !append_to(call, &call->fences, Py_NewRef(fence))) return;
    hk_gpu.before_reading(&call->context, PyCapsule_GetPointer(fence, HK_FENCE_CAPSULE));
}

void hk_wait(hk_call *call) {
    if (!call->entered || call->context.capturing) return;
    hk_release_gil(call);
    hk_gpu.wait(&call->context);
    hk_retake_gil(call);
}

void hk_call_release(hk_call *call) {
    for (Py_ssize_t i = 0; call->fences && i < PyList_Size(call->fences); i++)
        hk_gpu.after_reading(&call->context, PyCapsule_GetPointer(PyList_GetItem(call->fences, i), HK_FENCE_CAPSULE));
    if (call->waits_at_end) hk_wait(call);
    hk_free_scratch(&call->context);
    // A producer's deleter may run Python, which must not see the pending exception.
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    Py_XDECREF(call->held);
    Py_XDECREF(call->fences);
    Py_XDECREF(call->results);
    PyErr_Restore(type, value, traceback);
    if (call->entered) hk_gpu.leave(&call->context);
}

void hk_give_object(hk_call *call, PyObject *object) { append_to(call, &call->results, object); }

void hk_give_int(hk_call *call, int64_t value) {
    if (hk_ok(&call->context)) hk_give_object(call, PyLong_FromLong(value));
}

static PyObject *owner_of(hk_array array) { return array.owner ? array.owner : Py_None; }

void hk_give(hk_call *call, hk_array array) {
    if (!hk_ok(&call->context)) return;
    if (call->place == hk_python.host_place || !array.owner) hk_give_object(call, Py_NewRef(owner_of(array)));
    else hk_give_object(call, PyObject_CallMethodObjArgs(call->place, hk_python.names.finish, array.owner, nullptr));
}

void hk_give_kept(hk_call *call, const hk_array *arrays, int count) {
    PyObject *tuple = hk_ok(&call->context) ? hk_hold(call, PyTuple_New(count)) : nullptr;
    if (!tuple) return;
    for (int i = 0; i < count; i++) PyTuple_SetItem(tuple, i, Py_NewRef(owner_of(arrays[i])));
    hk_give_object(call, PyObject_CallFunctionObjArgs(hk_python.kept_type, call->place, tuple, nullptr));
}

static PyObject *exception_for(hk_status status) {
    switch (status) {
    case HK_VALUE_ERROR: return PyExc_ValueError;
    case HK_TYPE_ERROR: return PyExc_TypeError;
    case HK_INDEX_ERROR: return PyExc_IndexError;
    case HK_MEMORY_ERROR: return PyExc_MemoryError;
    default: return PyExc_RuntimeError;
    }
}

PyObject *hk_return(hk_call *call) {
    if (call->context.status == HK_HOST_ERROR) return nullptr;
    if (!hk_ok(&call->context)) return PyErr_Format(exception_for(call->context.status), "%s", call->context.message);
    if (!call->results) Py_RETURN_NONE;
    return PyList_Size(call->results) == 1 ? Py_NewRef(PyList_GetItem(call->results, 0))
                                           : PyList_AsTuple(call->results);
}
