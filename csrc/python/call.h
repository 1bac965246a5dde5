// One call from Python. A binding takes its arguments in order, runs an op without the GIL, and
// gives its results. The first argument is always the Place whose library and device the call uses.
// As in an op, an error is sticky: later steps do nothing, and hk_return raises it.
#pragma once

#include <Python.h>

#include "ops/graph.h"

// The objects and functions of the Python package that the bindings use.
typedef struct {
    PyObject *host_place, *kept_type, *export, *thread_count;
    PyObject *dtype_names;
    struct {
        PyObject *device, *stream, *empty, *admit, *finish, *arrays, *fence, *exchange_api;
    } names;
} hk_python_hooks;

extern hk_python_hooks hk_python;

typedef struct {
    hk_context context;
    PyObject *const *args;
    Py_ssize_t count, taken;
    PyObject *place;
    PyObject *held, *fences, *results; // Lists, made when first needed.
    PyThreadState *released;
    bool entered;
    bool waits_at_end; // For an input that its library may reuse on another stream.
} hk_call;

[[nodiscard]] hk_call hk_call_begin(PyObject *const *args, Py_ssize_t count);
void hk_call_release(hk_call *);

#define HK_BINDING(name) static PyObject *name(PyObject *, PyObject *const *args, Py_ssize_t count)
#define HK_BEGIN(call) hk_call call [[gnu::cleanup(hk_call_release)]] = hk_call_begin(args, count)
#define HK_METHOD(name) {#name, (PyCFunction)(void (*)())(name), METH_FASTCALL, nullptr}

void hk_release_gil(hk_call *);
void hk_retake_gil(hk_call *);
// Waits for the call's stream, if it has one that can be waited for.
void hk_wait(hk_call *);

// Declares `result` as what the op returns, which is run without the GIL unless the call has failed.
#define HK_RUN(call, result, op, ...) \
    hk_release_gil(call); \
    auto result = hk_ok(&(call)->context) ? op(&(call)->context, __VA_ARGS__) : (typeof(op(nullptr, __VA_ARGS__))){}; \
    hk_retake_gil(call)

// Takes over a new reference until the call ends. Null fails the call with Python's exception.
PyObject *hk_hold(hk_call *, PyObject *);

// Arguments (take.c). After a failure they are None, absent or 0.

PyObject *hk_take_object(hk_call *);
bool hk_take_flag(hk_call *);
int64_t hk_take_count(hk_call *, const char *name);
// None is HK_NOT_GIVEN.
int64_t hk_take_optional_count(hk_call *, const char *name);
hk_extent hk_take_extent(hk_call *, const char *name);
uint64_t hk_take_seed(hk_call *);
double hk_take_real(hk_call *, const char *name);
// The position of a string among `choices`, which end with null.
int hk_take_choice(hk_call *, const char *name, const char *const *choices);
hk_reduction hk_take_reduction(hk_call *);
hk_dtype hk_take_dtype(hk_call *);

typedef enum : uint8_t {
    HK_ANY_ARRAY = 0,
    HK_IDS = 1, // Integers, which come as 32 or 64 bits.
    HK_FEATURES = 2,
    HK_VECTOR = 4,
    HK_OPTIONAL = 8,
} hk_array_rule;

// Also takes a Kept of one array.
hk_array hk_take_array(hk_call *, const char *name, unsigned rules);
static inline hk_array hk_take_ids(hk_call *call, const char *name) {
    return hk_take_array(call, name, HK_IDS | HK_VECTOR);
}
hk_coo hk_take_pairs(hk_call *, const char *first, const char *second);
hk_csr hk_take_csr(hk_call *);
hk_edges hk_take_edges(hk_call *);
// Without offsets for None.
hk_layout hk_take_layout(hk_call *);

// Results, which are returned alone or as a tuple. An absent array is None.

void hk_give(hk_call *, hk_array);
// For an object to hold, as a Kept.
void hk_give_kept(hk_call *, const hk_array *, int count);
void hk_give_int(hk_call *, int64_t);
// Takes over a new reference.
void hk_give_object(hk_call *, PyObject *);
[[nodiscard]] PyObject *hk_return(hk_call *);

extern PyMethodDef hk_array_methods[], hk_device_methods[], hk_sparse_methods[], hk_graph_methods[], hk_walk_methods[],
    hk_message_methods[];
