// Reading arrays in place, through NumPy's C API or DLPack.
#pragma once

#include "python/call.h"

#include <dlpack/dlpack.h>

#define HK_FENCE_CAPSULE "hopkit.fence"

[[nodiscard]] bool hk_import_numpy();

// Whether this is a NumPy array that needs no help from Python: no subclass, and a dtype of ours.
bool hk_is_plain_numpy(PyObject *);
PyObject *hk_new_numpy(const hk_array *like);

// Views a NumPy array, a DLPack capsule or a DLPack producer, until the call ends.
hk_strided hk_view(hk_call *, PyObject *, const char *name);

DLDataType hk_dlpack_dtype(hk_dtype);

// Orders the call after the writing of a Kept's arrays, and their freeing after the call.
void hk_pass_fence(hk_call *, PyObject *fence);
