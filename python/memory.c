/* The buffer protocol, in both directions and with no copy. */
#include "module.h"

#include <string.h>

Py_buffer *begin_lease(PyObject *object, int flags) {
    Py_buffer *lease = PyMem_Malloc(sizeof(Py_buffer));
    if (!lease) return (Py_buffer *)PyErr_NoMemory();
    if (PyObject_GetBuffer(object, lease, flags) == 0) return lease;
    PyMem_Free(lease);
    return NULL;
}

static void free_lease(void *lease) {
    PyBuffer_Release(lease);
    PyMem_Free(lease);
}

void end_lease(void *lease) { with_gil(free_lease, lease); }

bool shows_read_only_lease(const rv_array *x) {
    const rv_array *owner = x->cell_count ? x->cells[0] : x;
    return owner->release == end_lease && ((const Py_buffer *)owner->user)->readonly;
}

/* A letter gives only the kind of an integer, since its size depends on the prefix and the platform. */
static rv_dtype dtype_of_letter(char letter, Py_ssize_t bytes) {
    switch (letter) {
    case '?': return RV_BOOL;
    case 'e': return RV_F16;
    case 'f': return RV_F32;
    case 'd': return RV_F64;
    default: break;
    }
    bool is_signed = strchr("bhilqn", letter), is_unsigned = strchr("BHILQN", letter);
    for (rv_dtype dtype = RV_BOOL; dtype != RV_ANY && (is_signed || is_unsigned); dtype++)
        if (rv_is_integer(dtype) && rv_width(dtype) == bytes && rv_is_signed(dtype) == is_signed) return dtype;
    return RV_ANY;
}

/* RV_ANY for anything but one number in this machine's byte order. */
static rv_dtype dtype_of_lease(const Py_buffer *lease) {
    const char *format = lease->format ? lease->format : "B";
    if (*format == '@' || *format == '=' || *format == (PY_LITTLE_ENDIAN ? '<' : '>')) format++;
    rv_dtype dtype = format[0] && !format[1] ? dtype_of_letter(*format, lease->itemsize) : RV_ANY;
    if (format[0] == 'Z' && (format[1] == 'f' || format[1] == 'd') && !format[2])
        dtype = format[1] == 'f' ? RV_C64 : RV_C128;
    return rv_width(dtype) == lease->itemsize ? dtype : RV_ANY;
}

static bool is_trusted(PyObject *type) {
    static PyObject *latest;
    if (type == latest) return true;
    PyObject *passed = PyObject_CallFunctionObjArgs(package.check_exporter, type, NULL), *previous = latest;
    if (!passed) return false;
    latest = Py_NewRef(type);
    Py_XDECREF(previous);
    Py_DECREF(passed);
    return true;
}

rv_array *import_memory(session *s, PyObject *object) {
    if (!is_trusted((PyObject *)Py_TYPE(object))) return fail_from_python(s);
    Py_buffer *lease = begin_lease(object, PyBUF_RECORDS_RO);
    rv_dtype dtype = lease ? dtype_of_lease(lease) : RV_ANY;
    if (dtype == RV_ANY) {
        PyErr_Clear();
        if (lease) free_lease(lease);
        return NULL;
    }
    int64_t shape[RV_MAX_RANK], strides[RV_MAX_RANK];
    for (int axis = 0; axis < lease->ndim && axis < RV_MAX_RANK; axis++) {
        shape[axis] = lease->shape[axis];
        if (lease->strides) strides[axis] = lease->strides[axis];
    }
    /* Not rv_wrap_with: passing its rv_dims by value shows in the cost of a small call. */
    rv_array *x = rv_new_alias(s->cx, NULL, lease->buf, dtype, lease->ndim, shape, lease->strides ? strides : NULL);
    if (!x) return free_lease(lease), NULL;
    x->release = end_lease;
    x->user = lease;
    return x;
}

/* NULL where the protocol has no letter. */
static const char *format_of(rv_dtype dtype) {
    static const char *const formats[] = {
        [RV_BOOL] = "?", [RV_I8] = "b",  [RV_U8] = "B",   [RV_I16] = "h",  [RV_U16] = "H",
        [RV_I32] = "i",  [RV_U32] = "I", [RV_I64] = "q",  [RV_U64] = "Q",  [RV_F16] = "e",
        [RV_F32] = "f",  [RV_F64] = "d", [RV_C64] = "Zf", [RV_C128] = "Zd"};
    /* NumPy's int64 is `long` wherever that has 64 bits, and `long long` is another class. */
    if (sizeof(long) == 8 && (dtype == RV_I64 || dtype == RV_U64)) return dtype == RV_I64 ? "l" : "L";
    return formats[dtype];
}

static bool wants(int flags, int request) { return (flags & request) == request; }

static const char *reason_to_refuse(const Py_buffer *view, int flags) {
    if (wants(flags, PyBUF_WRITABLE) && view->readonly) return "the array is read-only";
    if (wants(flags, PyBUF_FORMAT) && !view->format) return "the buffer protocol has no bf16; use DLPack, or cast";
    bool row_major = PyBuffer_IsContiguous(view, 'C'), column_major = PyBuffer_IsContiguous(view, 'F');
    if ((!row_major && (wants(flags, PyBUF_C_CONTIGUOUS) || !wants(flags, PyBUF_STRIDES))) ||
        (!column_major && wants(flags, PyBUF_F_CONTIGUOUS)) ||
        (!row_major && !column_major && wants(flags, PyBUF_ANY_CONTIGUOUS)))
        return "the array does not have the layout asked for; use contiguous()";
    return NULL;
}

/* An export holds the array itself, since a Buffer may move to other memory meanwhile. */
typedef struct exported_memory {
    rv_array *array;
    Py_ssize_t shape[RV_MAX_RANK], strides[RV_MAX_RANK];
} exported_memory;

static int refuse(const char *reason) {
    PyErr_SetString(PyExc_BufferError, reason);
    return -1;
}

int export_memory(PyObject *exporter, rv_array *x, bool writable, Py_buffer *view, int flags) {
    view->obj = NULL;
    if (!rv_is_dense(x)) return refuse("an array of text or ragged data has no buffer; use tolist()");
    exported_memory *held = PyMem_Malloc(sizeof(exported_memory));
    if (!held) return PyErr_NoMemory(), -1;
    for (int axis = 0; axis < x->rank; axis++) {
        held->shape[axis] = x->shape[axis];
        held->strides[axis] = x->strides[axis];
    }
    *view = (Py_buffer){.buf = x->data,
                        .len = x->size * rv_width(x->dtype),
                        .itemsize = rv_width(x->dtype),
                        .readonly = !writable,
                        .ndim = x->rank,
                        .format = wants(flags, PyBUF_FORMAT) ? (char *)format_of(x->dtype) : NULL,
                        .shape = x->rank ? held->shape : NULL,
                        .strides = x->rank ? held->strides : NULL,
                        .internal = held};
    const char *reason = reason_to_refuse(view, flags);
    if (reason) {
        PyMem_Free(held);
        return refuse(reason);
    }
    if (!wants(flags, PyBUF_STRIDES)) view->strides = NULL;
    if (!wants(flags, PyBUF_ND)) {
        view->shape = NULL;
        view->ndim = 1;
    }
    held->array = rv_share(x);
    view->obj = Py_NewRef(exporter);
    return 0;
}

void end_export(PyObject *Py_UNUSED(exporter), Py_buffer *view) {
    exported_memory *held = view->internal;
    recycle(held->array);
    PyMem_Free(held);
}
