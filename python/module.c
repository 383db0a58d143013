/* The functions of ravel._core, and its start-up. */
#include "module.h"

#include "emit/emit.h"

#include "graph/view.h"

#include <string.h>

package_hooks package;

static PyObject *connect_package(PyObject *Py_UNUSED(module), PyObject *args) {
    package_hooks given = {0};
    if (!PyArg_ParseTuple(args, "O!O!OOO", &PyType_Type, &given.array_class, &PyType_Type, &given.function_class,
                          &given.check_exporter, &given.adapt, &given.show))
        return NULL;
    Py_INCREF(args); /* keeps them all for good */
    package = given;
    Py_RETURN_NONE;
}

/* Parsing costs several times what a small call does, so short programs are remembered: a dict from source to Function.
 */
static PyObject *parsed;
enum { MOST_PARSED = 256, LONGEST_PARSED_BYTES = 4096 };

static rv_fn *parse(session *s, PyObject *source) {
    PyObject *known = PyDict_GetItem(parsed, source);
    if (known) return rv_own(s->cx, value_of(known));
    const char *text = NULL;
    if (!PyArg_Parse(source, "s", &text)) return fail_from_python(s);
    rv_fn *program = rv_parse(s->cx, text, NULL);
    if (!program || strlen(text) > LONGEST_PARSED_BYTES) return program;

    if (PyDict_Size(parsed) >= MOST_PARSED) PyDict_Clear(parsed);
    PyObject *function = to_python(s, program, AS_RESULT);
    if (!function || PyDict_SetItem(parsed, source, function) < 0) program = fail_from_python(s);
    Py_XDECREF(function);
    return program;
}

/* The keywords as strings. A call site passes the same tuple each time, so the latest is remembered. */
static rv_array *const *names_of(session *s, PyObject *keywords) {
    static PyObject *latest;
    static rv_array *latest_names;
    if (keywords == latest) return rv_own(s->cx, latest_names) ? latest_names->cells : NULL;
    rv_array *names = from_python(s, keywords), *old_names = latest_names;
    if (!names) return NULL;
    PyObject *old = latest;
    latest = Py_NewRef(keywords);
    latest_names = rv_share(names);
    rv_release(old_names);
    Py_XDECREF(old);
    return names->cells;
}

/* Takes its arguments as they lie on Python's stack, since making a dict of them would cost as much as a small sum. */
static PyObject *evaluate(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t unnamed, PyObject *keywords) {
    if (unnamed != 1) return PyErr_Format(PyExc_TypeError, "eval takes a program, and then inputs by name, as in x=x");
    session *s = open_session();
    if (!s) return NULL;
    rv_fn *program = parse(s, args[0]);
    int count = keywords ? (int)PyTuple_Size(keywords) : 0;
    rv_array **values = rv_scratch(s->cx, count, sizeof(rv_array *));
    for (int i = 0; values && i < count; i++) values[i] = from_python(s, args[1 + i]);
    rv_arguments inputs = {
        .values = values, .names = count ? names_of(s, keywords) : NULL, .count = count, .named = count};
    start_work(s);
    return close_session(s, rv_failed(s->cx) ? NULL : rv_eval_parsed(s->cx, program, &inputs));
}

/* Strings that end with NULL. */
static const char **texts_of(session *s, PyObject *strings) {
    rv_array *list = from_python(s, strings);
    const char **texts = rv_scratch(s->cx, rv_length(list) + 1, sizeof *texts);
    for (int64_t i = 0; texts && i <= rv_length(list); i++)
        texts[i] = i < rv_length(list) ? rv_to_string(s->cx, rv_item(s->cx, list, i)) : NULL;
    return texts;
}

static PyObject *compile(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *source = NULL;
    PyObject *constants = NULL, *inputs = NULL;
    session *s = PyArg_ParseTuple(args, "sOO", &source, &constants, &inputs) ? open_session() : NULL;
    if (!s) return NULL;
    rv_array *record = from_python(s, constants);
    return close_session(s, rv_compile_with(s->cx, source, record, inputs == Py_None ? NULL : texts_of(s, inputs)));
}

static PyObject *native(PyObject *Py_UNUSED(module), PyObject *function) {
    session *s = open_session();
    return s ? close_session(s, rv_native(s->cx, from_python(s, function))) : NULL;
}

static PyObject *keep(PyObject *Py_UNUSED(module), PyObject *object) {
    session *s = open_session();
    return s ? close_session(s, rv_hand_over(s->cx, rv_keep(s->cx, from_python(s, object)))) : NULL;
}

static int place_of_dtype(const char *parameters) {
    int place = 1;
    for (const char *at = parameters; *at; at++) {
        if ((at == parameters || at[-1] == ' ') && strncmp(at, "dtype", strlen("dtype")) == 0) return place;
        if (*at == '[') at = strchr(at, ']');
        place += *at == ',';
    }
    return 0;
}

static PyObject *builtin(PyObject *Py_UNUSED(module), PyObject *name) {
    const char *text = NULL;
    session *s = PyArg_Parse(name, "s", &text) ? open_session() : NULL;
    PyObject *function = s ? close_session(s, rv_function_named(s->cx, text)) : NULL;
    if (!function) return NULL;
    ((value_object *)function)->from_table = true;
    ((value_object *)function)->dtype_place = place_of_dtype(rv_row_of(value_of(function))->info.parameters);
    return function;
}

static PyObject *as_array(PyObject *Py_UNUSED(module), PyObject *object) {
    session *s = open_session();
    return s ? close_session(s, from_python(s, object)) : NULL;
}

static rv_array *copy_of_bytes(session *s, const Py_buffer *bytes, const char *dtype, PyObject *sizes) {
    rv_dims shape = dims_from_python(s, sizes);
    rv_array *x = rv_wrap(s->cx, bytes->buf, rv_dtype_named(s->cx, dtype), shape);
    if (x && x->size * rv_width(x->dtype) != bytes->len)
        return rv_fail(s->cx, RV_ERROR_VALUE, "a pickled array's %zd bytes do not fill its shape", bytes->len);
    return x ? rv_from(s->cx, bytes->buf, x->dtype, shape) : NULL;
}

static PyObject *restore(PyObject *Py_UNUSED(module), PyObject *args) {
    Py_buffer bytes;
    const char *dtype = NULL;
    PyObject *shape = NULL;
    int weak = 0;
    if (!PyArg_ParseTuple(args, "y*sOp", &bytes, &dtype, &shape, &weak)) return NULL;
    session *s = open_session();
    PyObject *array =
        s ? close_session(s, rv_with_weakness(s->cx, copy_of_bytes(s, &bytes, dtype, shape), weak)) : NULL;
    PyBuffer_Release(&bytes);
    return array;
}

static PyObject *table(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none)) {
    PyObject *rows = PyList_New(0);
    const rv_function_info *info = NULL;
    for (int i = 0; rows && (info = rv_function_at(i)); i++) {
        PyObject *row = Py_BuildValue("(sssssi)", info->name, info->parameters, info->help, info->example, info->result,
                                      rv_find_row(info->name)->positional);
        if (!row || PyList_Append(rows, row) < 0) Py_CLEAR(rows);
        Py_XDECREF(row);
    }
    return rows;
}

static PyMethodDef functions[] = {
    {"eval", (PyCFunction)(void (*)(void))evaluate, METH_FASTCALL | METH_KEYWORDS,
     "eval(program, /, **inputs)\n--\n\nRuns a program on named inputs, and returns its last value."},
    {"asarray", as_array, METH_O,
     "asarray(value, /)\n--\n\nThe value as Ravel holds it. Another library's array is viewed, with no copy."},
    {"connect", connect_package, METH_VARARGS, NULL},
    {"compile", compile, METH_VARARGS, NULL},
    {"native", native, METH_O, NULL},
    {"keep", keep, METH_O, NULL},
    {"builtin", builtin, METH_O, NULL},
    {"fuse", fuse, METH_VARARGS, NULL},
    {"export_arrow", export_arrow, METH_VARARGS, NULL},
    {"receive_record", receive_record, METH_VARARGS, NULL},
    {"restore", restore, METH_VARARGS, NULL},
    {"table", table, METH_NOARGS, NULL},
    {0}};

static bool add_type(PyObject *module, PyType_Spec *spec) {
    PyObject *type = PyType_FromSpec(spec);
    bool added = type && PyModule_AddType(module, (PyTypeObject *)type) == 0;
    Py_XDECREF(type);
    return added;
}

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "ravel._core", .m_size = -1,
                                     .m_methods = functions};
    parsed = PyDict_New();
    PyObject *module = parsed ? PyModule_Create(&definition) : NULL;
    if (module && add_type(module, &array_spec) && add_type(module, &function_spec) && add_type(module, &buffer_spec) &&
        PyModule_AddStringConstant(module, "version", rv_version()) == 0)
        return module;
    Py_XDECREF(module);
    return NULL;
}
