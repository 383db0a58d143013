/* The base of ravel.Buffer. Its subclass lets one thread write at a time. Readers never touch the rv_buffer, which a
 * writer may be changing without the GIL: they use the view that the last write left. */
#include "module.h"

#include "ops/buffer.h"

typedef struct buffer_object {
    PyObject ob_base;
    rv_buffer *buffer;
    rv_array *view; /* shared */
    bool read_only;
} buffer_object;

static rv_buffer *buffer_of(PyObject *self) { return ((buffer_object *)self)->buffer; }

static void renew_view(session *s, PyObject *self) {
    buffer_object *object = (buffer_object *)self;
    rv_array *view = rv_buffer_array(s->cx, object->buffer);
    stop_work(s);
    rv_array *old = object->view;
    if (view) {
        object->view = rv_share(view);
        object->read_only = rv_buffer_is_read_only(object->buffer);
        rv_recycle(s->cx, old);
    }
}

static void start_write(session *s) {
    compute_all_waiting(s);
    start_work(s);
}

/* Ends a call that may have changed the buffer, and returns None. */
static PyObject *close_write(session *s, PyObject *self) {
    renew_view(s, self);
    return close_session_with(s, Py_NewRef(Py_None));
}

static PyObject *create(PyTypeObject *type, PyObject *positional, PyObject *named) {
    static char *keywords[] = {"dtype", "shape", NULL};
    PyObject *name = NULL, *shape = Py_None;
    if (!PyArg_ParseTupleAndKeywords(positional, named, "O|O:Buffer", keywords, &name, &shape)) return NULL;
    PyObject *self = PyType_GenericAlloc(type, 0), *done = NULL;
    session *s = self ? open_session() : NULL;
    if (s) {
        rv_dtype dtype = rv_dtype_named(s->cx, rv_to_string(s->cx, dtype_from_python(s, name)));
        ((buffer_object *)self)->buffer = shape == Py_None
                                              ? rv_buffer_create_dynamic(s->cx, dtype)
                                              : rv_buffer_create_fixed(s->cx, dims_from_python(s, shape), dtype);
        done = close_write(s, self);
    }
    if (!done) Py_CLEAR(self);
    Py_XDECREF(done);
    return self;
}

static void dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    rv_buffer_free(buffer_of(self));
    recycle(((buffer_object *)self)->view);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

static PyObject *array(PyObject *self, PyObject *Py_UNUSED(none)) {
    session *s = open_session();
    return s ? close_session(s, ((buffer_object *)self)->view) : NULL;
}

static int get_buffer(PyObject *self, Py_buffer *view, int flags) {
    buffer_object *object = (buffer_object *)self;
    return export_memory(self, object->view, !object->read_only, view, flags);
}

static PyObject *to_dlpack(PyObject *self, PyObject *args) {
    buffer_object *object = (buffer_object *)self;
    return export_dlpack(object->view, !object->read_only, args);
}

static PyObject *load(PyObject *self, PyObject *object) {
    session *s = open_session();
    if (!s) return NULL;
    rv_array *value = from_python(s, object);
    start_write(s);
    rv_buffer_load(s->cx, buffer_of(self), value);
    return close_write(s, self);
}

static PyObject *refer(PyObject *self, PyObject *args) {
    PyObject *memory = NULL, *sizes = NULL;
    int read_only = 0;
    session *s = PyArg_ParseTuple(args, "OOp", &memory, &sizes, &read_only) ? open_session() : NULL;
    if (!s) return NULL;
    rv_dims shape = dims_from_python(s, sizes);
    Py_buffer *lease = begin_lease(memory, PyBUF_SIMPLE);
    if (!lease) return close_session_with(s, NULL);
    lease->readonly |= read_only;
    rv_buffer_refer(s->cx, buffer_of(self), lease->buf, (size_t)lease->len, &shape, lease->readonly,
                    &(rv_wrap_options){.release = end_lease, .user = lease});
    return close_write(s, self);
}

static PyObject *receive(PyObject *self, PyObject *args) {
    PyObject *function = NULL, *positional = NULL;
    session *s = PyArg_ParseTuple(args, "OO!", &function, &PyTuple_Type, &positional) ? open_session() : NULL;
    if (!s) return NULL;
    rv_fn *f = from_python(s, function);
    rv_arguments given = arguments_from_python(s, positional, NULL);
    rv_buffer_array(s->cx, buffer_of(self)); /* holds the memory, even if a signal handler resizes the buffer */
    start_write(s);
    rv_call_into(s->cx, f, given.values, given.count, buffer_of(self));
    return close_write(s, self);
}

PyObject *receive_record(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *function = NULL, *positional = NULL, *names = NULL, *buffers = NULL;
    if (!PyArg_ParseTuple(args, "OO!O!O!", &function, &PyTuple_Type, &positional, &PyTuple_Type, &names, &PyTuple_Type,
                          &buffers))
        return NULL;
    session *s = open_session();
    if (!s) return NULL;
    rv_fn *f = from_python(s, function);
    rv_arguments given = arguments_from_python(s, positional, NULL);
    int count = (int)PyTuple_Size(buffers);
    rv_field_buffer *outputs = rv_scratch(s->cx, count, sizeof *outputs);
    for (int i = 0; i < count && !rv_failed(s->cx); i++) {
        outputs[i] = (rv_field_buffer){rv_to_string(s->cx, from_python(s, PyTuple_GetItem(names, i))),
                                       buffer_of(PyTuple_GetItem(buffers, i))};
        rv_buffer_array(s->cx, outputs[i].buffer);
    }
    start_write(s);
    rv_call_into_record(s->cx, f, given.values, given.count, outputs, count);
    stop_work(s);
    /* After a fault, the buffers before it may have moved. */
    rv_status status = s->cx->status;
    s->cx->status = RV_OK;
    for (int i = 0; i < count; i++) renew_view(s, PyTuple_GetItem(buffers, i));
    if (status != RV_OK) s->cx->status = status;
    return close_session_with(s, Py_NewRef(Py_None));
}

static PyMethodDef methods[] = {
    {"array", array, METH_NOARGS, "A view that shows later writes, and stays valid if the buffer is resized or freed."},
    {"_dlpack", to_dlpack, METH_VARARGS, NULL},
    {"_load", load, METH_O, NULL},
    {"_refer", refer, METH_VARARGS, NULL},
    {"_receive", receive, METH_VARARGS, NULL},
    {0}};

static PyType_Slot slots[] = {
    {Py_tp_new, create},           {Py_tp_dealloc, dealloc},          {Py_tp_methods, methods},
    {Py_bf_getbuffer, get_buffer}, {Py_bf_releasebuffer, end_export}, {0, NULL}};

PyType_Spec buffer_spec = {"ravel._core.Buffer", sizeof(buffer_object), 0, Py_TPFLAGS_BASETYPE, slots};
