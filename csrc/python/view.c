#include "python/view.h"

#include <numpy/arrayobject.h>
#include <stdckdint.h>

typedef struct {
    DLDataTypeCode dlpack;
    char numpy_kind;
    int numpy_number;
} dtype_codes;

static const dtype_codes codes[HK_DTYPE_COUNT] = {
    [HK_BOOL] = {kDLBool, 'b', NPY_BOOL},        [HK_INT8] = {kDLInt, 'i', NPY_INT8},
    [HK_INT16] = {kDLInt, 'i', NPY_INT16},       [HK_INT32] = {kDLInt, 'i', NPY_INT32},
    [HK_INT64] = {kDLInt, 'i', NPY_INT64},       [HK_UINT8] = {kDLUInt, 'u', NPY_UINT8},
    [HK_UINT16] = {kDLUInt, 'u', NPY_UINT16},    [HK_UINT32] = {kDLUInt, 'u', NPY_UINT32},
    [HK_UINT64] = {kDLUInt, 'u', NPY_UINT64},    [HK_FLOAT16] = {kDLFloat, 'f', NPY_FLOAT16},
    [HK_BFLOAT16] = {kDLBfloat, 0, NPY_NOTYPE},  [HK_FLOAT32] = {kDLFloat, 'f', NPY_FLOAT32},
    [HK_FLOAT64] = {kDLFloat, 'f', NPY_FLOAT64},
};

bool hk_import_numpy() { return PyArray_ImportNumPyAPI() == 0; }

DLDataType hk_dlpack_dtype(hk_dtype dtype) {
    return (DLDataType){(uint8_t)codes[dtype].dlpack, (uint8_t)(8 * hk_item_size(dtype)), 1};
}

// ml_dtypes registers bfloat16 under whichever number is free.
static bool is_bfloat16(const PyArray_Descr *descr) {
    PyObject *name = PyType_GetName(descr->typeobj);
    bool matches = name && PyUnicode_CompareWithASCIIString(name, "bfloat16") == 0;
    if (!name) PyErr_Clear();
    Py_XDECREF(name);
    return matches;
}

static hk_dtype numpy_dtype(PyArrayObject *array) {
    const PyArray_Descr *descr = PyArray_DESCR(array);
    if (PyArray_ISBYTESWAPPED(array)) return HK_NO_DTYPE;
    if (PyTypeNum_ISUSERDEF(descr->type_num)) return is_bfloat16(descr) ? HK_BFLOAT16 : HK_NO_DTYPE;
    for (hk_dtype dtype = HK_BOOL; dtype < HK_DTYPE_COUNT; dtype++)
        if (codes[dtype].numpy_kind == descr->kind && hk_item_size(dtype) == PyArray_ITEMSIZE(array)) return dtype;
    return HK_NO_DTYPE;
}

bool hk_is_plain_numpy(PyObject *object) {
    return PyArray_CheckExact(object) && numpy_dtype((PyArrayObject *)object) != HK_NO_DTYPE;
}

PyObject *hk_new_numpy(const hk_array *like) {
    return PyArray_SimpleNew(like->shape.ndim, like->shape.sizes, codes[like->dtype].numpy_number);
}

// `strides` count in units of `stride_bytes`. Without them the array is contiguous.
static hk_strided describe(hk_context *context, hk_array array, int ndim, const int64_t *sizes, const int64_t *strides,
                           int64_t stride_bytes) {
    if (!hk_has(array))
        hk_fail(context, HK_TYPE_ERROR,
                "%s has a dtype that hopkit does not take: it must hold integers or real floats", array.name);
    if (ndim > HK_MAX_DIMS)
        hk_fail(context, HK_VALUE_ERROR, "%s has %d dimensions, but at most %d are supported", array.name, ndim,
                HK_MAX_DIMS);
    if (!hk_ok(context)) return (hk_strided){};
    hk_strided view = {.array = array};
    view.array.shape.ndim = ndim;
    view.array.size = 1;
    for (int axis = ndim - 1; axis >= 0; axis--) {
        view.array.shape.sizes[axis] = sizes[axis];
        // CuPy gives a negative stride as a huge one, which comes right modulo 2^64.
        view.strides[axis] = (int64_t)((uint64_t)(strides ? strides[axis] : view.array.size) * (uint64_t)stride_bytes);
        if (ckd_mul(&view.array.size, view.array.size, sizes[axis]))
            hk_fail(context, HK_VALUE_ERROR, "%s has more than 2^63 elements", array.name);
    }
    if (!array.data && view.array.size) hk_fail(context, HK_VALUE_ERROR, "%s has no memory behind it", array.name);
    return view;
}

static hk_strided view_tensor(hk_context *context, const DLTensor *tensor, hk_array array) {
    for (hk_dtype dtype = HK_BOOL; dtype < HK_DTYPE_COUNT; dtype++) {
        DLDataType ours = hk_dlpack_dtype(dtype);
        if (ours.code == tensor->dtype.code && ours.bits == tensor->dtype.bits && tensor->dtype.lanes == 1)
            array.dtype = dtype;
    }
    array.data = tensor->data ? (char *)tensor->data + tensor->byte_offset : nullptr;
    return describe(context, array, tensor->ndim, tensor->shape, tensor->strides, hk_item_size(array.dtype));
}

// The capsule is held and not consumed, so its own destructor releases the tensor.
static hk_strided view_capsule(hk_context *context, PyObject *capsule, hk_array array) {
    if (PyCapsule_IsValid(capsule, "dltensor"))
        return view_tensor(context, &((DLManagedTensor *)PyCapsule_GetPointer(capsule, "dltensor"))->dl_tensor, array);
    if (PyCapsule_IsValid(capsule, "dltensor_versioned")) {
        const DLManagedTensorVersioned *managed = PyCapsule_GetPointer(capsule, "dltensor_versioned");
        if (managed->version.major == DLPACK_MAJOR_VERSION) return view_tensor(context, &managed->dl_tensor, array);
    }
    hk_fail(context, HK_TYPE_ERROR, "%s did not give a DLPack tensor of version 0 or 1", array.name);
    return (hk_strided){};
}

static const DLPackExchangeAPI *exchange_api_of(PyObject *object) {
    PyObject *capsule = PyObject_GetAttr((PyObject *)Py_TYPE(object), hk_python.names.exchange_api);
    const DLPackExchangeAPI *api = capsule ? PyCapsule_GetPointer(capsule, "dlpack_exchange_api") : nullptr;
    Py_XDECREF(capsule);
    if (!api) PyErr_Clear();
    return api && api->header.version.major == DLPACK_MAJOR_VERSION && api->dltensor_from_py_object_no_sync ? api
                                                                                                            : nullptr;
}

hk_strided hk_view(hk_call *call, PyObject *object, const char *name) {
    hk_context *context = &call->context;
    hk_array array = {.name = name, .owner = object};
    if (!hk_ok(context)) return (hk_strided){};
    if (PyArray_Check(object)) {
        PyArrayObject *numpy = (PyArrayObject *)object;
        array.data = PyArray_DATA(numpy);
        array.dtype = numpy_dtype(numpy);
        return describe(context, array, PyArray_NDIM(numpy), PyArray_DIMS(numpy), PyArray_STRIDES(numpy), 1);
    }
    if (PyCapsule_CheckExact(object)) return view_capsule(context, object, array);
    const DLPackExchangeAPI *api = exchange_api_of(object);
    if (api) {
        DLTensor tensor;
        if (api->dltensor_from_py_object_no_sync(object, &tensor) == 0) return view_tensor(context, &tensor, array);
        hk_hold(call, nullptr);
        return (hk_strided){};
    }
    PyObject *capsule = hk_hold(call, PyObject_CallFunctionObjArgs(hk_python.export, object, call->place, nullptr));
    return capsule ? view_capsule(context, capsule, array) : (hk_strided){};
}
