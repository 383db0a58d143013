/* Calls in both directions: the Function type, and Python callables as function values. */
#include "module.h"

/* Python calls Ravel */

static rv_arguments convert_arguments(session *s, PyObject *positional, PyObject *named, int dtype_place) {
    int unnamed = positional ? (int)PyTuple_Size(positional) : 0, with_names = named ? (int)PyDict_Size(named) : 0;
    rv_array **values = rv_scratch(s->cx, unnamed + 2 * with_names, sizeof(rv_array *));
    if (!values) return (rv_arguments){0};
    rv_array **names = values + unnamed + with_names;
    for (int i = 0; i < unnamed; i++)
        values[i] = (i + 1 == dtype_place ? dtype_from_python : from_python)(s, PyTuple_GetItem(positional, i));

    Py_ssize_t position = 0;
    PyObject *key = NULL, *object = NULL;
    for (int i = 0; i < with_names && PyDict_Next(named, &position, &key, &object); i++) {
        if (!PyUnicode_Check(key)) rv_fail(s->cx, RV_ERROR_TYPE, "keywords must be strings");
        names[i] = from_python(s, key);
        bool is_dtype = dtype_place && !rv_failed(s->cx) && PyUnicode_CompareWithASCIIString(key, "dtype") == 0;
        values[unnamed + i] = (is_dtype ? dtype_from_python : from_python)(s, object);
    }
    return (rv_arguments){.values = values, .names = names, .count = unnamed + with_names, .named = with_names};
}

rv_arguments arguments_from_python(session *s, PyObject *positional, PyObject *named) {
    return convert_arguments(s, positional, named, 0);
}

/* zero_point becomes zeroPoint. */
static void make_camel_case(char *name) {
    for (const char *in = name; *in; in++)
        *name++ = *in == '_' && in[1] >= 'a' && in[1] <= 'z' ? *++in - 'a' + 'A' : *in;
    *name = '\0';
}

/* The names as rv_invoke takes them. */
static const char **texts_of_names(rv_ctx *cx, const rv_arguments *args, bool camel_case) {
    const char **texts = args->named ? rv_scratch(cx, args->count, sizeof(char *)) : NULL;
    int unnamed = args->count - args->named;
    for (int i = 0; texts && i < args->count; i++) {
        char *text = i < unnamed ? NULL : args->names[i - unnamed]->data;
        if (text && camel_case) make_camel_case(text);
        texts[i] = text;
    }
    return texts;
}

typedef rv_array *invoker(rv_ctx *cx, rv_fn *f, const char *const *names, rv_array *const *args, int count);

static PyObject *call_through(invoker *invoke, PyObject *self, PyObject *positional, PyObject *named) {
    session *s = open_session();
    if (!s) return NULL;
    rv_arguments args = convert_arguments(s, positional, named, ((value_object *)self)->dtype_place);
    const char **names = texts_of_names(s->cx, &args, ((value_object *)self)->from_table);
    start_work(s);
    return close_session(s, invoke(s->cx, value_of(self), names, args.values, args.count));
}

static PyObject *call_function(PyObject *self, PyObject *positional, PyObject *named) {
    return call_through(rv_invoke, self, positional, named);
}

static PyObject *explain(PyObject *self, PyObject *positional, PyObject *named) {
    return call_through(rv_explain, self, positional, named);
}

static PyMethodDef methods[] = {{"explain", (PyCFunction)(void (*)(void))explain, METH_VARARGS | METH_KEYWORDS,
                                 "explain($self, /, *args, **inputs)\n--\n\n"
                                 "Calls the function, and returns its passes in words: what each stored, and why."},
                                {0}};

static PyType_Slot function_slots[] = {
    {Py_tp_call, call_function}, {Py_tp_dealloc, dealloc_value}, {Py_tp_methods, methods}, {0, NULL}};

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
    compute_all_waiting(s);
    PyObject *returned = rv_failed(cx) ? NULL : call_with_values(s, callable, args, count);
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

void show_in_python(rv_ctx *cx, rv_array *value, const char *label, void *Py_UNUSED(user)) {
    rv_array *args[] = {value, label ? rv_string(cx, label) : rv_null(cx)};
    if (args[1]) call_python(cx, args, RV_COUNT(args), package.show);
}
