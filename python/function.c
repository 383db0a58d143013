/* Calls in both directions: the Function type, and Python callables as function values. */
#include "module.h"

#include <string.h>

/* Python calls Ravel */

/* A copy that lives as long as the scope, since other threads may free the original. */
static const char *name_from_python(session *s, PyObject *key) { return rv_to_string(s->cx, from_python(s, key)); }

arguments arguments_from_python(session *s, PyObject *positional, PyObject *named) {
    int unnamed = positional ? (int)PyTuple_Size(positional) : 0;
    arguments args = {.count = unnamed + (named ? (int)PyDict_Size(named) : 0)};
    args.values = rv_scratch(s->cx, args.count, sizeof(rv_array *) + sizeof(char *));
    if (!args.values) return (arguments){0};
    if (args.count > unnamed) args.names = (const char **)(args.values + args.count);

    Py_ssize_t position = 0;
    for (int i = 0; i < args.count; i++) {
        PyObject *key = NULL, *object = NULL;
        if (i < unnamed)
            object = PyTuple_GetItem(positional, i);
        else
            PyDict_Next(named, &position, &key, &object);
        if (args.names) args.names[i] = key ? name_from_python(s, key) : NULL;
        args.values[i] = from_python(s, object);
    }
    return args;
}

/* zero_point is zeroPoint. */
static const char *camel_case(rv_ctx *cx, const char *name) {
    if (!name || !strchr(name, '_')) return name;
    char *camel = rv_scratch(cx, (int64_t)strlen(name) + 1, 1), *out = camel;
    if (!camel) return name;
    for (; *name; name++) *out++ = *name == '_' && name[1] >= 'a' && name[1] <= 'z' ? *++name - 'a' + 'A' : *name;
    *out = '\0';
    return camel;
}

static PyObject *call_function(PyObject *self, PyObject *positional, PyObject *named) {
    session *s = open_session();
    if (!s) return NULL;
    arguments args = arguments_from_python(s, positional, named);
    for (int i = 0; args.names && ((value_object *)self)->from_table && i < args.count; i++)
        args.names[i] = camel_case(s->cx, args.names[i]);
    start_work(s);
    return close_session(s, rv_invoke(s->cx, value_of(self), args.names, args.values, args.count));
}

static PyType_Slot function_slots[] = {{Py_tp_call, call_function}, {Py_tp_dealloc, dealloc_value}, {0, NULL}};

PyType_Spec function_spec = {"ravel._core.Function", sizeof(value_object), 0,
                             Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, function_slots};

/* Ravel calls Python */

static PyObject *call_with_values(session *s, PyObject *callable, rv_array *const *args, int count) {
    PyObject *tuple = PyTuple_New(count);
    for (int i = 0; tuple && i < count; i++) {
        PyObject *argument = to_python(s, args[i], AS_ARGUMENT);
        if (!argument || PyTuple_SetItem(tuple, i, argument) < 0) Py_CLEAR(tuple);
    }
    PyObject *result = tuple ? PyObject_Call(callable, tuple, NULL) : NULL;
    Py_XDECREF(tuple);
    return result;
}

/* The GIL stays held afterwards, ready for the next item, until polling finds that the library is busy again. */
static rv_array *call_python(rv_ctx *cx, rv_array *const *args, int count, void *callable) {
    session *s = session_of(cx);
    bool was_working = s->working;
    stop_work(s);
    PyObject *returned = call_with_values(s, callable, args, count);
    rv_array *result = returned ? from_python(s, returned) : fail_from_python(s);
    Py_XDECREF(returned);
    s->working = was_working;
    return result;
}

static void drop_reference(void *object) { Py_DecRef(object); }
static void release_callable(void *callable) { with_gil(drop_reference, callable); }

rv_fn *callback_from_python(session *s, PyObject *callable) {
    return rv_callback(s->cx, call_python, Py_NewRef(callable), release_callable);
}
