/* Python objects as values. Python's own numbers and lists are weak, like those written in a program. Arrays are
 * borrowed through the buffer protocol or DLPack, and whatever is left goes to ravel._adapt. */
#include "module.h"

#include "coerce/convert.h"
#include "coerce/list.h"
#include "coerce/packing.h"

static rv_array *convert(session *s, PyObject *object, int depth);

/* Takes the reference to `object`, which is NULL if making it raised an exception. */
static rv_array *convert_and_drop(session *s, PyObject *object, int depth) {
    if (!object) return fail_from_python(s);
    rv_array *value = convert(s, object, depth);
    Py_DECREF(object);
    return value;
}

static rv_array *integer(session *s, PyObject *object) {
    int overflow = 0;
    long long value = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (!overflow) return rv_int(s->cx, value);
    unsigned long long large = PyLong_AsUnsignedLongLong(object);
    if (!PyErr_Occurred()) return rv_uint(s->cx, large);
    PyErr_Clear();
    return rv_fail(s->cx, RV_ERROR_OVERFLOW, "an integer must lie between -2**63 and 2**64 - 1; use a float");
}

static rv_array *string(session *s, PyObject *object) {
    Py_ssize_t bytes = 0;
    const char *text = PyUnicode_AsUTF8AndSize(object, &bytes);
    return text ? rv_string_sized(s->cx, text, (size_t)bytes) : fail_from_python(s);
}

/* Whether `item` is a plain int or float that the dtype of `vector`, i64 or f64, holds exactly. If so, stores it. */
static bool store_number(rv_array *vector, int64_t index, PyObject *item) {
    const long long exact_in_f64 = 1LL << 53;
    double *floats = vector->dtype == RV_F64 ? (double *)vector->data : NULL;
    if (floats && PyFloat_CheckExact(item)) {
        floats[index] = PyFloat_AsDouble(item);
        return true;
    }
    if (!PyLong_CheckExact(item)) return false;
    int overflow = 0;
    long long value = PyLong_AsLongLongAndOverflow(item, &overflow);
    if (floats)
        floats[index] = (double)value;
    else
        ((int64_t *)vector->data)[index] = value;
    return !overflow && (!floats || (value >= -exact_in_f64 && value <= exact_in_f64));
}

/* The commonest list, of Python's own numbers, with no value made for each. NULL with no error for any other. */
static rv_array *plain_numbers(rv_ctx *cx, PyObject *tuple, int64_t length) {
    PyObject *first = length ? PyTuple_GetItem(tuple, 0) : Py_None;
    if (!PyLong_CheckExact(first) && !PyFloat_CheckExact(first)) return NULL;
    rv_array *vector = rv_new_vector(cx, RV_I64, length);
    for (int64_t i = 0; vector && i < length; i++) {
        PyObject *item = PyTuple_GetItem(tuple, i);
        if (store_number(vector, i, item)) continue;
        if (vector->dtype == RV_F64 || !PyFloat_CheckExact(item)) return NULL;
        vector->dtype = RV_F64; /* and start again */
        i = -1;
    }
    if (vector) vector->weak = true;
    return vector;
}

static rv_array *list_of_items(session *s, PyObject *tuple, int64_t length, int depth) {
    rv_array *items = rv_new_list(s->cx, length);
    for (int64_t i = 0; i < length && rv_proceed(s->cx); i++)
        rv_put(s->cx, items, i, rv_computed(s->cx, convert(s, PyTuple_GetItem(tuple, i), depth + 1)));
    return rv_pack(s->cx, items);
}

static rv_array *list(session *s, PyObject *sequence, int depth) {
    PyObject *tuple = PySequence_Tuple(sequence); /* since converting an item can run code that changes the list */
    if (!tuple) return fail_from_python(s);
    rv_frame frame = rv_enter(s->cx, NULL);
    rv_array *result = plain_numbers(s->cx, tuple, PyTuple_Size(tuple));
    if (!result) result = list_of_items(s, tuple, PyTuple_Size(tuple), depth);
    Py_DECREF(tuple);
    return rv_leave(s->cx, frame, depth == 0 ? rv_compacted_if_long(s->cx, result) : result);
}

static rv_array *record_of_pairs(session *s, PyObject *pairs, int depth) {
    Py_ssize_t count = PyList_Size(pairs);
    rv_array **names = rv_scratch(s->cx, 2 * count, sizeof(rv_array *));
    for (Py_ssize_t i = 0; names && i < count; i++) {
        PyObject *pair = PyList_GetItem(pairs, i), *key = PyTuple_GetItem(pair, 0);
        if (!PyUnicode_Check(key)) return rv_fail(s->cx, RV_ERROR_TYPE, "a record's keys must be strings");
        names[i] = string(s, key);
        names[count + i] = convert(s, PyTuple_GetItem(pair, 1), depth + 1);
    }
    return rv_failed(s->cx) ? NULL : rv_new_record(s->cx, names, names + count, count);
}

static rv_array *record(session *s, PyObject *dict, int depth) {
    PyObject *pairs = PyDict_Items(dict); /* a copy, as for a list */
    if (!pairs) return fail_from_python(s);
    rv_array *result = record_of_pairs(s, pairs, depth);
    Py_DECREF(pairs);
    return result;
}

static rv_array *foreign(session *s, PyObject *object, int depth) {
    if (PyObject_CheckBuffer(object)) {
        rv_array *array = import_memory(s, object);
        if (array || rv_failed(s->cx)) return array;
    } else if (is_arrow(object)) {
        return import_arrow(s, object);
    } else if (PyCapsule_CheckExact(object) || PyObject_HasAttrString(object, "__dlpack__")) {
        return import_dlpack(s, object);
    } else if (PyCallable_Check(object)) {
        return callback_from_python(s, object);
    }
    return convert_and_drop(s, PyObject_CallFunctionObjArgs(package.adapt, object, NULL), depth + 1);
}

static rv_array *own_value(session *s, PyObject *object) {
    bool may_read = ((value_object *)object)->recorder == s || is_ready(object);
    return may_read ? rv_own(s->cx, value_of(object)) : fail_from_python(s);
}

static rv_array *by_type(session *s, PyObject *object, int depth) {
    PyTypeObject *type = Py_TYPE(object);
    if (type == package.array_class || type == package.function_class) return own_value(s, object);
    /* Not its subclass numpy.float64, which is strong. */
    if (type == &PyFloat_Type) return rv_float(s->cx, PyFloat_AsDouble(object));
    if (type == &PyComplex_Type)
        return rv_complex(s->cx, rv_float(s->cx, PyComplex_RealAsDouble(object)),
                          rv_float(s->cx, PyComplex_ImagAsDouble(object)));
    if (type == &PyBool_Type) return rv_bool(s->cx, object == Py_True);
    if (object == Py_None) return rv_null(s->cx);

    unsigned long flags = PyType_GetFlags(type);
    if (flags & Py_TPFLAGS_LONG_SUBCLASS) return integer(s, object);
    if (flags & Py_TPFLAGS_UNICODE_SUBCLASS) return string(s, object);
    if (flags & (Py_TPFLAGS_LIST_SUBCLASS | Py_TPFLAGS_TUPLE_SUBCLASS)) return list(s, object, depth);
    if (flags & Py_TPFLAGS_DICT_SUBCLASS) return record(s, object, depth);
    /* min and max are of a subclass. */
    return PyType_IsSubtype(type, package.function_class) ? own_value(s, object) : foreign(s, object, depth);
}

static rv_array *convert(session *s, PyObject *object, int depth) {
    if (rv_failed(s->cx)) return NULL;
    if (depth > RV_MAX_NESTING)
        return rv_fail(s->cx, RV_ERROR_LIMIT, "the data is nested more than %d deep", RV_MAX_NESTING);
    rv_array *value = by_type(s, object, depth);
    if (value && s->elements < INT32_MAX) s->elements += rv_lesser(value->size, INT32_MAX);
    return value;
}

rv_array *from_python(session *s, PyObject *object) { return convert(s, object, 0); }

rv_array *dtype_from_python(session *s, PyObject *object) {
    if (rv_failed(s->cx) || !PyType_Check(object)) return from_python(s, object);
    return convert_and_drop(s, PyObject_CallFunctionObjArgs(package.adapt, object, NULL), 0);
}

rv_dims dims_from_python(session *s, PyObject *shape) {
    rv_array *sizes = rv_integers(s->cx, from_python(s, shape), "shape");
    if (sizes && sizes->rank > 1)
        rv_fail(s->cx, RV_ERROR_SHAPE, "a shape is a list of sizes, got rank %d", sizes->rank);
    if (!sizes) return (rv_dims){0};
    return rv_dims_from((const int64_t *)sizes->data, (int)rv_lesser(sizes->size, INT32_MAX));
}
