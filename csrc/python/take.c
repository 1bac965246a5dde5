// Turning Python arguments into checked C values.
#include "python/view.h"

#include <stdio.h>

PyObject *hk_take_object(hk_call *call) {
    if (call->taken >= call->count) hk_fail(&call->context, HK_TYPE_ERROR, "too few arguments");
    return hk_ok(&call->context) ? call->args[call->taken++] : Py_None;
}

// Replaces any pending exception with "<name> must be <expected>, not <the object>".
static void reject(hk_call *call, PyObject *exception, const char *name, const char *expected, PyObject *object) {
    if (!hk_ok(&call->context)) return;
    PyErr_Clear();
    hk_hold(call, PyErr_Format(exception, "%s must be %s, not %.80R", name, expected, object));
}

bool hk_take_flag(hk_call *call) {
    int truth = PyObject_IsTrue(hk_take_object(call));
    if (truth < 0) hk_hold(call, nullptr);
    return truth > 0;
}

static int64_t count_from(hk_call *call, PyObject *object, const char *name) {
    if (!hk_ok(&call->context)) return 0;
    int overflow = 0;
    long value = PyLong_AsLongAndOverflow(object, &overflow);
    if (PyBool_Check(object) || (value == -1 && PyErr_Occurred()))
        reject(call, PyExc_TypeError, name, "an integer", object);
    else if (value < 0) reject(call, PyExc_ValueError, name, overflow > 0 ? "below 2^63" : "at least 0", object);
    return hk_ok(&call->context) ? value : 0;
}

int64_t hk_take_count(hk_call *call, const char *name) { return count_from(call, hk_take_object(call), name); }

int64_t hk_take_optional_count(hk_call *call, const char *name) {
    PyObject *object = hk_take_object(call);
    return object == Py_None ? HK_NOT_GIVEN : count_from(call, object, name);
}

hk_extent hk_take_extent(hk_call *call, const char *name) {
    PyObject *object = hk_take_object(call);
    if (!hk_ok(&call->context)) return (hk_extent){};
    if (PySequence_Size(object) != 2) {
        reject(call, PyExc_ValueError, name, "a pair of integers", object);
        return (hk_extent){};
    }
    int64_t counts[2] = {};
    for (int i = 0; i < 2 && hk_ok(&call->context); i++)
        counts[i] = count_from(call, hk_hold(call, PySequence_GetItem(object, i)), name);
    return (hk_extent){counts[0], counts[1]};
}

uint64_t hk_take_seed(hk_call *call) {
    PyObject *object = hk_take_object(call);
    uint64_t seed = hk_ok(&call->context) ? PyLong_AsUnsignedLongLongMask(object) : 0;
    if (seed == UINT64_MAX && PyErr_Occurred()) hk_hold(call, nullptr);
    return seed;
}

double hk_take_real(hk_call *call, const char *name) {
    PyObject *object = hk_take_object(call);
    double value = hk_ok(&call->context) ? PyFloat_AsDouble(object) : 0;
    if (value == -1 && PyErr_Occurred()) reject(call, PyExc_TypeError, name, "a real number", object);
    return value;
}

int hk_take_choice(hk_call *call, const char *name, const char *const *choices) {
    PyObject *object = hk_take_object(call);
    if (!hk_ok(&call->context)) return 0;
    for (int i = 0; choices[i] && PyUnicode_Check(object); i++)
        if (PyUnicode_CompareWithASCIIString(object, choices[i]) == 0) return i;
    char listed[200] = "one of";
    for (int i = 0; choices[i]; i++)
        (void)snprintf(listed + strlen(listed), sizeof listed - strlen(listed), "%s '%s'", i ? "," : "", choices[i]);
    reject(call, PyExc_ValueError, name, listed, object);
    return 0;
}

hk_reduction hk_take_reduction(hk_call *call) {
    static const char *const names[] = {
        [HK_SUM] = "sum", [HK_MEAN] = "mean", [HK_MAX] = "max", [HK_MIN] = "min", nullptr};
    return (hk_reduction)hk_take_choice(call, "reduce", names);
}

hk_dtype hk_take_dtype(hk_call *call) {
    const char *names[HK_DTYPE_COUNT] = {};
    for (hk_dtype dtype = HK_BOOL; dtype < HK_DTYPE_COUNT; dtype++) names[dtype - HK_BOOL] = hk_dtype_name(dtype);
    return (hk_dtype)(HK_BOOL + hk_take_choice(call, "dtype", names));
}

// Array `index` of a Kept, which hopkit made and so trusts.
static hk_array kept_array(hk_call *call, PyObject *arrays, Py_ssize_t index, const char *name) {
    PyObject *object = hk_ok(&call->context) ? hk_hold(call, PySequence_GetItem(arrays, index)) : nullptr;
    return object && object != Py_None ? hk_view(call, object, name).array : (hk_array){};
}

static PyObject *open_kept(hk_call *call, PyObject *kept) {
    PyObject *fence =
        call->entered && hk_ok(&call->context) ? hk_hold(call, PyObject_GetAttr(kept, hk_python.names.fence)) : nullptr;
    if (fence && fence != Py_None) hk_pass_fence(call, fence);
    return hk_ok(&call->context) ? hk_hold(call, PyObject_GetAttr(kept, hk_python.names.arrays)) : nullptr;
}

// The place checks the device, converts what is not an array, and orders another library's stream.
static PyObject *admit(hk_call *call, PyObject *object, const char *name, unsigned rules) {
    if (call->place == hk_python.host_place && hk_is_plain_numpy(object)) return object;
    PyObject *label = hk_hold(call, PyUnicode_FromString(name)), *holds_ids = rules & HK_IDS ? Py_True : Py_False;
    PyObject *pair = label ? hk_hold(call, PyObject_CallMethodObjArgs(call->place, hk_python.names.admit, object, label,
                                                                      holds_ids, nullptr))
                           : nullptr;
    if (!pair) return nullptr;
    call->waits_at_end |= PyTuple_GetItem(pair, 1) == Py_True;
    return PyTuple_GetItem(pair, 0);
}

static void apply_rules(hk_context *context, hk_array *array, unsigned rules) {
    // An empty list, or an array made from one, has no dtype of its own.
    if (rules & HK_IDS && array->size == 0 && !hk_is_integer(array->dtype)) array->dtype = HK_INT64;
    const char *dtype = hk_dtype_name(array->dtype);
    if (rules & HK_IDS && !hk_is_integer(array->dtype))
        hk_fail(context, HK_TYPE_ERROR, "%s must hold integer ids, but has dtype %s", array->name, dtype);
    if (rules & HK_FEATURES && !hk_is_float(array->dtype) && array->dtype != HK_INT32 && array->dtype != HK_INT64)
        hk_fail(context, HK_TYPE_ERROR,
                "%s must be float16, bfloat16, float32, float64, int32 or int64, but has dtype %s", array->name, dtype);
    if (rules & HK_VECTOR && array->shape.ndim != 1)
        hk_fail(context, HK_VALUE_ERROR, "%s must be 1-D, but has shape %s", array->name,
                hk_shape_text(array->shape).text);
}

hk_array hk_take_array(hk_call *call, const char *name, unsigned rules) {
    hk_context *context = &call->context;
    PyObject *object = hk_take_object(call);
    if (object == Py_None) {
        if (!(rules & HK_OPTIONAL)) hk_fail(context, HK_TYPE_ERROR, "%s must be an array, not None", name);
        return (hk_array){};
    }
    if (Py_IS_TYPE(object, (PyTypeObject *)hk_python.kept_type)) {
        hk_array array = kept_array(call, open_kept(call, object), 0, name);
        apply_rules(context, &array, rules);
        return array;
    }
    hk_strided view = hk_view(call, admit(call, object, name, rules), name);
    apply_rules(context, &view.array, rules);
    if (!hk_ok(context)) return (hk_array){};
    const bool is_clean = hk_is_clean(&view), is_too_narrow = rules & HK_IDS && hk_item_size(view.array.dtype) < 4;
    if (is_clean && !is_too_narrow) return view.array;
    hk_release_gil(call);
    hk_array array = is_clean ? view.array : hk_cleaned(context, &view);
    if (is_too_narrow) array = hk_converted(context, array, HK_INT64);
    hk_retake_gil(call);
    return array;
}

hk_coo hk_take_pairs(hk_call *call, const char *first, const char *second) {
    hk_array row = hk_take_ids(call, first);
    return (hk_coo){row, hk_take_ids(call, second)};
}

hk_csr hk_take_csr(hk_call *call) {
    hk_array indptr = hk_take_ids(call, "indptr");
    return (hk_csr){indptr, hk_take_ids(call, "indices")};
}

hk_edges hk_take_edges(hk_call *call) {
    PyObject *arrays = open_kept(call, hk_take_object(call));
    hk_array src = kept_array(call, arrays, 0, "src"), dst = kept_array(call, arrays, 1, "dst");
    return (hk_edges){src.data, dst.data, src.size};
}

hk_layout hk_take_layout(hk_call *call) {
    PyObject *object = hk_take_object(call), *edges, *kept;
    hk_layout layout = {};
    if (object == Py_None) return layout;
    if (!PyArg_ParseTuple(object, "OOl", &edges, &kept, &layout.columns)) {
        hk_hold(call, nullptr);
        return layout;
    }
    PyObject *arrays = open_kept(call, kept);
    hk_array offsets = kept_array(call, arrays, 0, "offsets"), neighbors = kept_array(call, arrays, 1, "neighbors");
    if (hk_has(neighbors)) layout.edge_ids = hk_edge_ids_of(kept_array(call, arrays, 2, "edge_ids"));
    else neighbors = kept_array(call, open_kept(call, edges), 1, "neighbors");
    layout.offsets = offsets.data;
    layout.neighbors = neighbors.data;
    layout.rows = offsets.size - 1;
    layout.edges = neighbors.size;
    return layout;
}
