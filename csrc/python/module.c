// The extension module hopkit._core, and its few functions that take no place.
#include "python/view.h"

#include <sched.h>

static PyObject *connect(PyObject *, PyObject *args) {
    PyObject *given[4],
        **hooks[] = {&hk_python.host_place, &hk_python.kept_type, &hk_python.export, &hk_python.thread_count};
    if (!PyArg_ParseTuple(args, "OOOO", &given[0], &given[1], &given[2], &given[3])) return nullptr;
    for (int i = 0; i < 4; i++) *hooks[i] = Py_NewRef(given[i]);
    Py_RETURN_NONE;
}

// Changes to the instruction set if one is named, and returns the one in use.
static PyObject *instruction_set(PyObject *, PyObject *args) {
    const char *name = nullptr;
    if (!PyArg_ParseTuple(args, "|s", &name)) return nullptr;
    if (name && !hk_use_instruction_set(name))
        return PyErr_Format(PyExc_ValueError, "this processor cannot run %s", name);
    return PyUnicode_FromString(hk_instruction_set());
}

// Each threaded call asks, and os.sched_getaffinity builds a set of all the cores.
static PyObject *available_cores(PyObject *, PyObject *) {
    cpu_set_t cores;
    return PyLong_FromLong(sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE);
}

// Sets the switches that are named, and clears the others.
static PyObject *set_switches(PyObject *, PyObject *args, PyObject *keywords) {
    static char *names[] = {"wide_edge_ids", "failing_allocation", "sort_leaf", "reduce_piece",
                            "reduce_lanes",  "walk_block",         nullptr};
    hk_switch_set set = {};
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|$llllll", names, &set.wide_edge_ids, &set.failing_allocation,
                                     &set.sort_leaf, &set.reduce_piece, &set.reduce_lanes, &set.walk_block))
        return nullptr;
    hk_switches = set;
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"connect", connect, METH_VARARGS, nullptr},
    {"available_cores", available_cores, METH_NOARGS, nullptr},
    {"instruction_set", instruction_set, METH_VARARGS, nullptr},
    {"set_switches", (PyCFunction)(void (*)())set_switches, METH_VARARGS | METH_KEYWORDS, nullptr},
    {},
};

static bool make_names() {
    const struct {
        PyObject **slot;
        const char *text;
    } names[] = {
        {&hk_python.names.device, "device"}, {&hk_python.names.stream, "stream"},
        {&hk_python.names.empty, "empty"},   {&hk_python.names.admit, "admit"},
        {&hk_python.names.finish, "finish"}, {&hk_python.names.arrays, "arrays"},
        {&hk_python.names.fence, "fence"},   {&hk_python.names.exchange_api, "__dlpack_c_exchange_api__"},
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        *names[i].slot = PyUnicode_InternFromString(names[i].text);
        if (!*names[i].slot) return false;
    }
    hk_python.dtype_names = PyTuple_New(HK_DTYPE_COUNT);
    for (hk_dtype dtype = HK_NO_DTYPE; hk_python.dtype_names && dtype < HK_DTYPE_COUNT; dtype++) {
        PyObject *name = PyUnicode_InternFromString(hk_dtype_name(dtype));
        if (!name || PyTuple_SetItem(hk_python.dtype_names, dtype, name) < 0) return false;
    }
    return hk_python.dtype_names != nullptr;
}

PyMODINIT_FUNC PyInit__core() {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "hopkit._core", .m_size = -1,
                                     .m_methods = methods};
    PyMethodDef *families[] = {hk_array_methods, hk_device_methods, hk_sparse_methods,
                               hk_graph_methods, hk_walk_methods,   hk_message_methods};
    PyObject *module = hk_import_numpy() && make_names() ? PyModule_Create(&definition) : nullptr;
    for (size_t i = 0; module && i < sizeof families / sizeof *families; i++)
        if (PyModule_AddFunctions(module, families[i]) < 0) Py_CLEAR(module);
    return module;
}
