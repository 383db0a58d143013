/* The Array type: attributes, operators and indexing. */
#include "module.h"

#include "coerce/convert.h"

/* Attributes and conversions */

static PyObject *get_dtype(PyObject *self, void *Py_UNUSED(closure)) {
    return PyUnicode_FromString(rv_dtype_name(value_of(self)->dtype));
}

static PyObject *tuple_of(const int64_t *numbers, int count) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *number = PyLong_FromLongLong(numbers[i]);
        if (!number || PyTuple_SetItem(tuple, i, number) < 0) Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *get_shape(PyObject *self, void *Py_UNUSED(closure)) {
    rv_dims shape = rv_dims_of(value_of(self));
    return tuple_of(shape.sizes, shape.rank);
}

static PyObject *get_strides(PyObject *self, void *Py_UNUSED(closure)) {
    if (!is_ready(self)) return NULL;
    const rv_array *x = value_of(self);
    return tuple_of(x->strides, rv_is_dense(x) ? x->rank : 0);
}

static PyObject *get_marked(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(value_of(self)->marked);
}

static PyObject *get_weak(PyObject *self, void *Py_UNUSED(closure)) { return PyBool_FromLong(value_of(self)->weak); }

static PyObject *get_untyped(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(rv_is_untyped(value_of(self)));
}

static PyObject *apply(rv_array *(*function)(rv_ctx *, rv_array *), PyObject *self) {
    session *s = open_session();
    if (!s) return NULL;
    rv_array *x = from_python(s, self);
    start_work(s);
    return close_session(s, function(s->cx, x));
}

static rv_array *copy_borrowed(rv_ctx *cx, rv_array *x) {
    rv_array *kept = rv_keep(cx, x), *owned = kept ? rv_own(cx, kept) : NULL;
    rv_release(kept);
    return owned;
}

static PyObject *contiguous(PyObject *self, PyObject *Py_UNUSED(none)) { return apply(rv_contiguous, self); }
static PyObject *keep(PyObject *self, PyObject *Py_UNUSED(none)) { return apply(copy_borrowed, self); }
static PyObject *to_json(PyObject *self, PyObject *Py_UNUSED(none)) { return apply(rv_to_json, self); }

static PyObject *reshape(PyObject *self, PyObject *sizes) {
    session *s = open_session();
    if (!s) return NULL;
    rv_array *x = from_python(s, self);
    rv_dims shape = dims_from_python(s, PyTuple_Size(sizes) == 1 ? PyTuple_GetItem(sizes, 0) : sizes);
    start_work(s);
    return close_session(s, rv_view(s->cx, x, shape));
}

static PyObject *to_list(PyObject *self, PyObject *Py_UNUSED(none)) {
    session *s = is_ready(self) ? open_session() : NULL;
    return s ? close_session_with(s, to_python(s, value_of(self), AS_LISTS)) : NULL;
}

static PyObject *to_bytes(PyObject *self, PyObject *Py_UNUSED(none)) {
    session *s = is_ready(self) ? open_session() : NULL;
    if (!s) return NULL;
    rv_array *x = rv_contiguous(s->cx, rv_numbers(s->cx, value_of(self)));
    return close_session_with(s, x ? PyBytes_FromStringAndSize(x->data, x->size * rv_width(x->dtype)) : NULL);
}

static PyObject *to_dlpack(PyObject *self, PyObject *args) {
    return is_ready(self) ? export_dlpack(value_of(self), false, args) : NULL;
}

static rv_array *copy_numbers(rv_ctx *cx, rv_array *x) { return x ? rv_copy(cx, x, x->dtype) : NULL; }

static int get_buffer(PyObject *self, Py_buffer *view, int flags) {
    view->obj = NULL;
    if (!is_ready(self)) return -1;
    rv_array *x = value_of(self);
    if (!rv_is_dense(x) || !rv_is_constant(x)) return export_memory(self, x, false, view, flags);
    PyObject *copy = apply(copy_numbers, self);
    int status = copy ? export_memory(self, value_of(copy), false, view, flags) : -1;
    Py_XDECREF(copy);
    return status;
}

/* Operators */

/* With RV_OP_COUNT for the matrix product. An operand of an unknown type gets to try its own method. */
static PyObject *binary(rv_op op, PyObject *left, PyObject *right) {
    session *s = open_session();
    if (!s) return NULL;
    rv_array *args[2];
    args[0] = from_python(s, left);
    args[1] = from_python(s, right);
    if (s->error_type == PyExc_TypeError) {
        close_session_with(s, NULL);
        if (!PyErr_ExceptionMatches(PyExc_TypeError)) return NULL;
        PyErr_Clear();
        Py_RETURN_NOTIMPLEMENTED;
    }
    start_work(s);
    return close_session(s,
                         op == RV_OP_COUNT ? rv_matmul(s->cx, args[0], args[1]) : rv_elementwise(s->cx, op, args, 2));
}

static PyObject *add(PyObject *a, PyObject *b) { return binary(RV_ADD, a, b); }
static PyObject *subtract(PyObject *a, PyObject *b) { return binary(RV_SUB, a, b); }
static PyObject *multiply(PyObject *a, PyObject *b) { return binary(RV_MUL, a, b); }
static PyObject *divide(PyObject *a, PyObject *b) { return binary(RV_DIV, a, b); }
static PyObject *floor_divide(PyObject *a, PyObject *b) { return binary(RV_FLOOR_DIV, a, b); }
static PyObject *modulo(PyObject *a, PyObject *b) { return binary(RV_MOD, a, b); }
static PyObject *shift_left(PyObject *a, PyObject *b) { return binary(RV_SHIFT_LEFT, a, b); }
static PyObject *shift_right(PyObject *a, PyObject *b) { return binary(RV_SHIFT_RIGHT, a, b); }
static PyObject *bit_and(PyObject *a, PyObject *b) { return binary(RV_BIT_AND, a, b); }
static PyObject *bit_or(PyObject *a, PyObject *b) { return binary(RV_BIT_OR, a, b); }
static PyObject *bit_xor(PyObject *a, PyObject *b) { return binary(RV_BIT_XOR, a, b); }
static PyObject *matrix_multiply(PyObject *a, PyObject *b) { return binary(RV_OP_COUNT, a, b); }
static PyObject *negative(PyObject *x) { return apply(rv_neg, x); }
static PyObject *absolute(PyObject *x) { return apply(rv_abs, x); }
static PyObject *invert(PyObject *x) { return apply(rv_bit_not, x); }

static PyObject *power(PyObject *a, PyObject *b, PyObject *modulus) {
    return modulus == Py_None ? binary(RV_POW, a, b) : Py_NewRef(Py_NotImplemented);
}

static PyObject *compare(PyObject *a, PyObject *b, int comparison) {
    static const rv_op ops[] = {
        [Py_LT] = RV_LT, [Py_LE] = RV_LE, [Py_EQ] = RV_EQ, [Py_NE] = RV_NE, [Py_GT] = RV_GT, [Py_GE] = RV_GE};
    return binary(ops[comparison], a, b);
}

/* Indexing */

static Py_ssize_t length(PyObject *self) {
    if (value_of(self)->rank > 0) return value_of(self)->shape[0];
    PyErr_SetString(PyExc_TypeError, "a single number has no length");
    return -1;
}

static rv_array *slice_bound(session *s, PyObject *slice, const char *name) {
    PyObject *bound = PyObject_GetAttrString(slice, name);
    if (!bound) return fail_from_python(s);
    rv_array *value = bound == Py_None ? NULL : from_python(s, bound);
    Py_DECREF(bound);
    return value;
}

static rv_subscript subscript_from_python(session *s, PyObject *key) {
    if (key == Py_None) return (rv_subscript){.kind = RV_NEW_AXIS};
    if (key == Py_Ellipsis) return (rv_subscript){.kind = RV_ELLIPSIS};
    if (!PySlice_Check(key)) return (rv_subscript){.kind = RV_AT, .at = from_python(s, key)};
    return (rv_subscript){.kind = RV_SLICE,
                          .start = slice_bound(s, key, "start"),
                          .stop = slice_bound(s, key, "stop"),
                          .step = slice_bound(s, key, "step")};
}

static PyObject *subscript(PyObject *self, PyObject *key) {
    session *s = open_session();
    if (!s) return NULL;
    bool several = PyTuple_Check(key);
    int count = several ? (int)PyTuple_Size(key) : 1;
    rv_subscript *subscripts = rv_scratch(s->cx, count, sizeof(rv_subscript));
    for (int i = 0; subscripts && i < count; i++)
        subscripts[i] = subscript_from_python(s, several ? PyTuple_GetItem(key, i) : key);
    rv_array *x = ((value_object *)self)->recorder ? from_python(s, self) : value_of(self);
    start_work(s);
    return close_session(s, rv_index(s->cx, x, subscripts, count));
}

/* The type */

static PyGetSetDef attributes[] = {
    {"dtype", get_dtype, NULL, "The name of the element type, such as 'f32'; 'any' for text and ragged data.", NULL},
    {"shape", get_shape, NULL, "The size of each axis; for ragged data, of the leading axes that have one.", NULL},
    {"_strides", get_strides, NULL, NULL, NULL},
    {"_marked", get_marked, NULL, NULL, NULL},
    {"_weak", get_weak, NULL, NULL, NULL},
    {"_untyped", get_untyped, NULL, NULL, NULL},
    {0}};

static PyMethodDef methods[] = {
    {"contiguous", contiguous, METH_NOARGS,
     "The same numbers, aligned and in row-major order. Copies only if it must."},
    {"keep", keep, METH_NOARGS,
     "The same value, copied if it views memory that someone else can write, or a small part of a large array."},
    {"reshape", reshape, METH_VARARGS,
     "The same elements in another shape of the same size, in which one size may be -1. It is ravel.view."},
    {"tolist", to_list, METH_NOARGS, "The value as nested lists of Python objects."},
    {"tobytes", to_bytes, METH_NOARGS, "The elements in row-major order."},
    {"_json", to_json, METH_NOARGS, NULL},
    {"_dlpack", to_dlpack, METH_VARARGS, NULL},
    {0}};

static PyType_Slot slots[] = {{Py_tp_dealloc, dealloc_value},
                              {Py_tp_getset, attributes},
                              {Py_tp_methods, methods},
                              {Py_tp_richcompare, compare},
                              {Py_bf_getbuffer, get_buffer},
                              {Py_bf_releasebuffer, end_export},
                              {Py_mp_length, length},
                              {Py_mp_subscript, subscript},
                              {Py_nb_add, add},
                              {Py_nb_subtract, subtract},
                              {Py_nb_multiply, multiply},
                              {Py_nb_true_divide, divide},
                              {Py_nb_floor_divide, floor_divide},
                              {Py_nb_remainder, modulo},
                              {Py_nb_power, power},
                              {Py_nb_lshift, shift_left},
                              {Py_nb_rshift, shift_right},
                              {Py_nb_and, bit_and},
                              {Py_nb_or, bit_or},
                              {Py_nb_xor, bit_xor},
                              {Py_nb_matrix_multiply, matrix_multiply},
                              {Py_nb_negative, negative},
                              {Py_nb_absolute, absolute},
                              {Py_nb_invert, invert},
                              {0, NULL}};

PyType_Spec array_spec = {"ravel._core.Array", sizeof(value_object), 0,
                          Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
