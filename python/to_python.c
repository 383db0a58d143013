/* Values as Python objects. Arrays and functions are shared, never copied; strings, null and records become str, None
 * and dict. */
#include "module.h"

#include "ops/keep.h"

static PyObject *wrap(session *s, PyTypeObject *type, rv_array *value) {
    value_object *object = value ? (value_object *)PyType_GenericAlloc(type, 0) : NULL;
    if (object) object->value = rv_reference(value);
    if (object && rv_is_node(value)) await_numbers(s, object);
    return (PyObject *)object;
}

void dealloc_value(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    if (((value_object *)self)->recorder) stop_waiting((value_object *)self);
    recycle(value_of(self));
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

/* Nobody says when a Python object is kept, so a slice lets go of its parent wherever that costs next to nothing. */
static rv_array *unpinned(rv_ctx *cx, rv_array *x) {
    enum { TINY_BYTES = 4096 };
    if (!rv_is_dense(x) || !rv_pins(x)) return x;
    return x->size * rv_width(x->dtype) <= TINY_BYTES || rv_alone_pins(x) ? rv_unpinned(cx, x) : x;
}

static PyObject *number(const char *element, rv_dtype dtype) {
    if (dtype == RV_BOOL) return PyBool_FromLong(*element);
    rv_number held = rv_load_number(element, rv_part_type(dtype));
    if (rv_is_complex(dtype))
        return PyComplex_FromDoubles(held.f, rv_load_number(element + rv_width(dtype) / 2, rv_part_type(dtype)).f);
    if (held.type == RV_F64) return PyFloat_FromDouble(held.f);
    return held.type == RV_U64 ? PyLong_FromUnsignedLongLong(held.u) : PyLong_FromLongLong(held.i);
}

/* Takes the reference to `item`. If that is NULL, drops the list and returns NULL. */
static PyObject *with_item(PyObject *list, int64_t index, PyObject *item) {
    if (item && PyList_SetItem(list, index, item) == 0) return list;
    Py_DECREF(list);
    return NULL;
}

static PyObject *nested_numbers(const rv_array *x, int axis, const char *first) {
    if (axis == x->rank) return number(first, x->dtype);
    PyObject *list = PyErr_CheckSignals() < 0 ? NULL : PyList_New(x->shape[axis]);
    int64_t stride = x->size ? x->strides[axis] : 0;
    for (int64_t i = 0; list && i < x->shape[axis]; i++)
        list = with_item(list, i, nested_numbers(x, axis + 1, first + i * stride));
    return list;
}

/* The caller's floating-point mode could flush a subnormal f32 on its way to a double. */
static PyObject *numbers(const rv_array *x) {
    rv_float_mode callers = rv_use_default_float_mode();
    PyObject *result = nested_numbers(x, 0, x->data);
    rv_restore_float_mode(callers);
    return result;
}

static PyObject *nested_items(session *s, rv_array *value) {
    if (value->size == 0) return nested_numbers(value, 0, "");
    PyObject *list = PyList_New(value->size);
    for (int64_t i = 0; list && i < value->size; i++) {
        rv_array *item = rv_item(s->cx, value, i);
        list = with_item(list, i, to_python(s, item, AS_LISTS));
        rv_discard(s->cx, item);
    }
    return list;
}

static PyObject *dict(session *s, rv_array *record, python_form form) {
    PyObject *result = PyDict_New();
    for (int64_t i = 0; result && i < record->size; i++) {
        PyObject *key = to_python(s, rv_field_name(record, i), form);
        PyObject *field = key ? to_python(s, rv_field_at(s->cx, record, i), form) : NULL;
        if (!field || PyDict_SetItem(result, key, field) < 0) Py_CLEAR(result);
        Py_XDECREF(key);
        Py_XDECREF(field);
    }
    return result;
}

PyObject *to_python(session *s, rv_array *value, python_form form) {
    if (!value || rv_failed(s->cx)) return NULL;
    switch (rv_kind_of(value)) {
    case RV_NUMERIC:
        if (form == AS_LISTS || (form == AS_ARGUMENT && value->rank == 0)) return numbers(value);
        return wrap(s, package.array_class, unpinned(s->cx, value));
    case RV_LIST:
        if (!rv_known(s->cx, value)) return NULL;
        return form == AS_LISTS ? nested_items(s, value) : wrap(s, package.array_class, value);
    case RV_STRING: return PyUnicode_DecodeUTF8(value->data, value->size, NULL);
    case RV_RECORD: return dict(s, value, form);
    case RV_FUNCTION: return wrap(s, package.function_class, value);
    default: Py_RETURN_NONE;
    }
}
