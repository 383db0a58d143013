/* Arrow's PyCapsule protocol. A capsule owns its struct, and releases it unless a consumer has moved it out. */
#include "module.h"

#include "ops/arrow/arrow.h"

#include <stdlib.h>

static const char SCHEMA[] = "arrow_schema", ARRAY[] = "arrow_array", STREAM[] = "arrow_array_stream";

/* Two kinds of producer go through NumPy: pandas adds its index as a column, and Pillow flattens a picture. */
bool is_arrow(PyObject *object) {
    return (PyObject_HasAttrString(object, "__arrow_c_array__") ||
            PyObject_HasAttrString(object, "__arrow_c_stream__")) &&
           !PyObject_HasAttrString(object, "iloc") &&
           !PyObject_HasAttrString((PyObject *)Py_TYPE(object), "__array_interface__");
}

/* A producer's own threads may need the GIL to make a chunk. */
static rv_array *read_stream(session *s, rv_arrow_stream *stream) {
    s->working = true;
    s->released = PyEval_SaveThread();
    rv_array *value = rv_from_arrow_stream(s->cx, stream);
    stop_work(s);
    return value;
}

rv_array *import_arrow(session *s, PyObject *object) {
    bool is_whole = PyObject_HasAttrString(object, "__arrow_c_array__");
    PyObject *given = PyObject_CallMethod(object, is_whole ? "__arrow_c_array__" : "__arrow_c_stream__", NULL);
    if (!given) return fail_from_python(s);
    PyObject *first = is_whole ? PyTuple_GetItem(given, 0) : given;
    void *head = first ? PyCapsule_GetPointer(first, is_whole ? SCHEMA : STREAM) : NULL;
    PyObject *second = head && is_whole ? PyTuple_GetItem(given, 1) : NULL;
    rv_arrow_array *array = second ? PyCapsule_GetPointer(second, ARRAY) : NULL;
    rv_array *value = array               ? rv_from_arrow(s->cx, head, array)
                      : head && !is_whole ? read_stream(s, head)
                                          : fail_from_python(s);
    Py_DECREF(given);
    return value;
}

static void free_struct(void *pointer, const char *name) {
    rv_arrow_schema *schema = pointer;
    rv_arrow_array *array = pointer;
    rv_arrow_stream *stream = pointer;
    if (name == SCHEMA && schema->release) schema->release(schema);
    if (name == ARRAY && array->release) array->release(array);
    if (name == STREAM && stream->release) stream->release(stream);
    free(pointer);
}

static void free_capsule(PyObject *capsule) {
    const char *name = PyCapsule_GetContext(capsule);
    free_struct(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)), name);
}

/* Holds a blank struct. */
static PyObject *new_capsule(const char *name, size_t bytes) {
    void *blank = calloc(1, bytes);
    PyObject *capsule = blank ? PyCapsule_New(blank, name, free_capsule) : PyErr_NoMemory();
    if (capsule) PyCapsule_SetContext(capsule, (void *)name);
    if (!capsule) free(blank);
    return capsule;
}

static PyObject *make_capsules(rv_ctx *cx, rv_array *value, bool as_stream) {
    PyObject *first =
        as_stream ? new_capsule(STREAM, sizeof(rv_arrow_stream)) : new_capsule(SCHEMA, sizeof(rv_arrow_schema));
    PyObject *second = first && !as_stream ? new_capsule(ARRAY, sizeof(rv_arrow_array)) : NULL, *result = NULL;
    if (first && as_stream && rv_to_arrow_stream(cx, value, PyCapsule_GetPointer(first, STREAM)))
        result = Py_NewRef(first);
    if (second && rv_to_arrow(cx, value, PyCapsule_GetPointer(first, SCHEMA), PyCapsule_GetPointer(second, ARRAY)))
        result = PyTuple_Pack(2, first, second);
    Py_XDECREF(first);
    Py_XDECREF(second);
    return result;
}

PyObject *export_arrow(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *object = NULL;
    int as_stream = 0;
    session *s = PyArg_ParseTuple(args, "Op", &object, &as_stream) ? open_session() : NULL;
    if (!s) return NULL;
    rv_array *value = from_python(s, object);
    return close_session_with(s, value ? make_capsules(s->cx, value, as_stream) : NULL);
}
