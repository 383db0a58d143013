/* The extension module ravel._core. It holds what must be fast or must touch memory; the classes in ravel/ derive from
 * its types and add the rest. Functions here need the GIL unless they say otherwise. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "array/scope.h"
#include "lang/program.h"

#include <ravel/ravel.h>

/* An Array or a Function. */
typedef struct value_object {
    PyObject ob_base;
    rv_array *value; /* shared */
    bool from_table; /* a built-in, whose parameters are spelled in snake case here */
    int dtype_place; /* of a built-in's parameter `dtype`, counting from 1; or 0 */
    /* While an Array may hold a node (see fuse.c), only this session may read more than its shape and dtype. */
    struct session *recorder;
    struct value_object *previous, *next;
} value_object;

static inline rv_array *value_of(PyObject *object) { return ((value_object *)object)->value; }

/* What the Python half of the package gives to _core.connect. */
typedef struct package_hooks {
    PyTypeObject *array_class, *function_class;
    PyObject *check_exporter; /* raises an exception for a type whose buffer would be misread */
    PyObject *adapt;          /* turns an object that from_python does not know into one that it does */
    PyObject *show;           /* gets a value and its label */
} package_hooks;
extern package_hooks package;

extern PyType_Spec array_spec, function_spec, buffer_spec;

/* session.c. A call from Python is open_session, conversions, start_work, the library call, and close_session. */

typedef struct session {
    rv_ctx *cx;
    struct session *next_idle;
    PyThreadState *released; /* while this thread does not hold the GIL */
    bool working;            /* no Python object is in use, so the GIL may go */
    int64_t elements;        /* in the arguments so far */
    int64_t last_poll;       /* when the GIL was last given up or signals were checked, in ns; 0 is not yet */
    PyObject *error_type, *error, *traceback; /* a Python exception on its way through the library */
    bool polling;                             /* signal handlers may be running */

    /* For ravel.fuse. */
    bool is_fused;      /* the function is running, and its calls come here */
    unsigned long user; /* the thread that is in a call, or 0 between the function's calls */
    size_t mark;        /* what the context owned before that call */
    value_object *first_waiting, *last_waiting;
} session;

/* NULL with an exception. */
session *open_session(void);
/* The same, but never one that a fused function is using. */
session *open_own_session(void);
void start_work(session *s);
void stop_work(session *s);
/* Fails the context with the current Python exception, which closing raises again. Returns NULL. */
void *fail_from_python(session *s);
/* Returns `result` as a Python object, or NULL with the context's error as an exception. */
PyObject *close_session(session *s, rv_array *result);
/* The same for a result that is a Python object already, whose reference it takes. */
PyObject *close_session_with(session *s, PyObject *result);

static inline session *session_of(const rv_ctx *cx) { return cx->interrupted_user; }
/* Drops a shared value, keeping its memory for the next call. */
void recycle(rv_array *value);
/* Calls release(user) with the GIL. Any thread may call it. */
void with_gil(void (*release)(void *user), void *user);

/* fuse.c */

extern int fusing_threads; /* cheaper to ask than the next */
extern _Thread_local session *fused_session;

PyObject *fuse(PyObject *module, PyObject *args);
/* Starts a call on a fused session, once other threads have left it. False if this thread is in one already. */
bool claim(session *s);
void await_numbers(session *s, value_object *object);
void stop_waiting(value_object *object);
/* Before memory that they may read is written, or any Python code is called back. */
void compute_all_waiting(session *s);
bool compute_waiting(PyObject *self);
/* Sees that an Array holds numbers and no node. False with an exception. */
static inline bool is_ready(PyObject *self) { return !((value_object *)self)->recorder || compute_waiting(self); }

/* from_python.c and to_python.c. Both directions take and give NULL once the context has failed. */

rv_array *from_python(session *s, PyObject *object);
/* A dtype's name, which may also be given as a class such as numpy.float32. */
rv_array *dtype_from_python(session *s, PyObject *object);
/* An integer or a list of them. */
rv_dims dims_from_python(session *s, PyObject *shape);

typedef enum python_form {
    AS_RESULT,   /* every numeric value is an Array */
    AS_ARGUMENT, /* single numbers are Python's */
    AS_LISTS     /* no Array anywhere */
} python_form;
PyObject *to_python(session *s, rv_array *value, python_form form);
void dealloc_value(PyObject *self);

/* memory.c: the buffer protocol */

/* Holds an object's memory until end_lease, which any thread may call. NULL with an exception. */
Py_buffer *begin_lease(PyObject *object, int flags);
void end_lease(void *lease);
/* NULL with no error if the object has no buffer of a numeric dtype. */
rv_array *import_memory(session *s, PyObject *object);
bool shows_read_only_lease(const rv_array *x);
int export_memory(PyObject *exporter, rv_array *x, bool writable, Py_buffer *view, int flags);
void end_export(PyObject *exporter, Py_buffer *view);

/* buffer.c */

/* Function.into for a record: `args` is (function, arguments, names, buffers). */
PyObject *receive_record(PyObject *module, PyObject *args);

/* capsule.c: DLPack */

/* From an object with __dlpack__, or the capsule that it gives. */
rv_array *import_dlpack(session *s, PyObject *object);
/* `args` is (versioned, copy). */
PyObject *export_dlpack(rv_array *x, bool writable, PyObject *args);

/* arrow.c */

bool is_arrow(PyObject *object);
rv_array *import_arrow(session *s, PyObject *object);
/* `args` is (value, as_stream). */
PyObject *export_arrow(PyObject *module, PyObject *args);

/* function.c */

/* The items of a tuple, then those of a dict. Either may be NULL. */
rv_arguments arguments_from_python(session *s, PyObject *positional, PyObject *named);
rv_fn *callback_from_python(session *s, PyObject *callable);
/* For rv_on_show. */
rv_show_hook show_in_python;
