/* ravel.fuse. While the function runs, its thread's calls share one session, and an Array may hold a node. Each such
 * Array waits in the session's list, so that anyone who needs its numbers can have them computed there, and so that
 * none is left when the function has returned. */
#include "module.h"

#include "emit/emit.h"

#include <time.h>

int fusing_threads;
_Thread_local session *fused_session;

/* Stands for the session of an Array that will never be computed. */
static session lost;

void await_numbers(session *s, value_object *object) {
    object->recorder = s;
    object->previous = s->last_waiting;
    object->next = NULL;
    *(object->previous ? &object->previous->next : &s->first_waiting) = object;
    s->last_waiting = object;
}

void stop_waiting(value_object *object) {
    session *s = object->recorder;
    object->recorder = NULL;
    if (s == &lost) return;
    *(object->previous ? &object->previous->next : &s->first_waiting) = object->next;
    *(object->next ? &object->next->previous : &s->last_waiting) = object->previous;
}

static bool is_used_elsewhere(const session *s) { return s && s->user && s->user != PyThread_get_thread_ident(); }

static void let_others_run(void) {
    PyThreadState *state = PyEval_SaveThread();
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    PyEval_RestoreThread(state);
}

bool claim(session *s) {
    while (is_used_elsewhere(s)) let_others_run();
    if (s->user) return false;
    s->user = PyThread_get_thread_ident();
    s->mark = s->cx->owned_count;
    s->elements = s->last_poll = 0;
    return true;
}

static bool refuse(const char *reason) {
    PyErr_SetString(PyExc_RuntimeError, reason);
    return false;
}

bool compute_waiting(PyObject *self) {
    value_object *object = (value_object *)self;
    while (is_used_elsewhere(object->recorder)) {
        let_others_run();
        if (PyErr_CheckSignals() < 0) return false;
    }
    session *s = object->recorder;
    if (!s) return true;
    if (s == &lost) return refuse("this array was never computed, because the fused function that made it failed");
    if (s->working || s->polling) return refuse("this array cannot be read in the middle of its fused function's call");
    if (!claim(s)) /* an argument is being converted */
        return rv_computed(s->cx, object->value) || refuse(rv_message(s->cx));

    start_work(s);
    bool is_computed = rv_computed(s->cx, rv_own(s->cx, object->value));
    stop_work(s);
    if (is_computed) stop_waiting(object);
    PyObject *done = close_session_with(s, Py_NewRef(Py_None));
    Py_XDECREF(done);
    return done;
}

/* Takes computed arrays off the front of the list. Returns the next few as the fields of a nameless record, so that
 * they share their passes, or NULL if there is none. */
static rv_array *next_group(session *s) {
    enum { GROUP = 32 };
    while (s->first_waiting && !s->first_waiting->value->pending) stop_waiting(s->first_waiting);
    rv_array *group = s->first_waiting && !rv_failed(s->cx) ? rv_new_value(s->cx, RV_RECORD, 0, GROUP, 0) : NULL;
    if (!group) return NULL;
    group->size = 0;
    for (value_object *object = s->first_waiting; object && group->size < GROUP; object = object->next)
        rv_put(s->cx, group, group->size++, object->value);
    return group;
}

void compute_all_waiting(session *s) {
    for (bool has_more = s->first_waiting; has_more;) {
        rv_frame frame = rv_enter(s->cx, NULL);
        rv_array *group = next_group(s);
        start_work(s);
        has_more = rv_computed(s->cx, group);
        stop_work(s);
        rv_leave(s->cx, frame, NULL);
    }
}

/* Gives up on the arrays of more than that many elements. */
static void abandon_waiting(session *s, int64_t size) {
    for (value_object *object = s->first_waiting, *next; object; object = next) {
        next = object->next;
        if (object->value->size <= size) continue;
        stop_waiting(object);
        if (object->value->pending) object->recorder = &lost;
    }
}

typedef struct fused_call {
    PyObject *function, *positional, *named;
    PyObject *result, *error_type, *error, *traceback;
} fused_call;

/* After an exception, too, the arrays that are still held are computed, as they would have been. Not so after Ctrl-C.
 */
static rv_array *run_function(rv_ctx *cx, rv_array *const *Py_UNUSED(args), int Py_UNUSED(count), void *user) {
    fused_call *call = user;
    session *s = session_of(cx), *outer = fused_session;
    int64_t elements = s->elements;
    fused_session = s;
    fusing_threads++;
    s->is_fused = true;
    s->user = 0;
    call->result = PyObject_Call(call->function, call->positional, call->named);
    PyErr_Fetch(&call->error_type, &call->error, &call->traceback);
    claim(s);
    s->is_fused = false;
    fusing_threads--;
    fused_session = outer;
    s->elements = elements;
    if (call->error_type && !PyErr_GivenExceptionMatches(call->error_type, PyExc_Exception))
        return rv_fail(cx, RV_ERROR_INTERRUPTED, "interrupted");
    /* The traceback holds every local variable, and a vast one was never meant to be stored. */
    if (call->error_type) abandon_waiting(s, rv_greater(4 * elements, 1 << 22));
    rv_array *group = next_group(s);
    start_work(s);
    return group ? group : rv_null(cx);
}

/* The Arrays among the arguments, whose memory the function must not write. */
static rv_array **array_arguments(session *s, const fused_call *call, int *count) {
    Py_ssize_t unnamed = PyTuple_Size(call->positional), position = 0;
    rv_array **arrays = rv_scratch(s->cx, unnamed + PyDict_Size(call->named), sizeof *arrays);
    PyObject *object = NULL;
    for (Py_ssize_t i = 0; arrays && (i < unnamed || PyDict_Next(call->named, &position, NULL, &object)); i++) {
        if (i < unnamed) object = PyTuple_GetItem(call->positional, i);
        if (Py_TYPE(object) == package.array_class) arrays[(*count)++] = from_python(s, object);
    }
    return arrays;
}

static bool is_fault(rv_status status) {
    return status != RV_OK && status != RV_ERROR_MEMORY && status != RV_ERROR_INTERRUPTED;
}

PyObject *fuse(PyObject *Py_UNUSED(module), PyObject *args) {
    fused_call call = {0};
    int explains = 0, native = 0, count = 0;
    if (!PyArg_ParseTuple(args, "OO!O!pp", &call.function, &PyTuple_Type, &call.positional, &PyDict_Type, &call.named,
                          &explains, &native))
        return NULL;
    bool joins = fused_session && fused_session->user != PyThread_get_thread_ident() && !explains;
    if (joins) return PyObject_Call(call.function, call.positional, call.named);

    session *s = open_own_session();
    if (!s) return NULL;
    if (native) rv_run_natively(s->cx);
    rv_array **arrays = array_arguments(s, &call, &count);
    rv_array *words = (explains ? rv_explain : rv_invoke)(s->cx, rv_fused_callback(s->cx, run_function, &call, NULL),
                                                          NULL, arrays, count);
    stop_work(s);
    compute_all_waiting(s);
    s->cx->supplier = NULL;
    abandon_waiting(s, -1);
    /* A fault was recorded before the exception was raised, so it comes first. */
    if (call.error_type && !s->error_type && !is_fault(s->cx->status)) {
        PyErr_Restore(call.error_type, call.error, call.traceback);
        return close_session_with(s, NULL);
    }
    Py_XDECREF(call.error_type);
    Py_XDECREF(call.error);
    Py_XDECREF(call.traceback);
    if (!explains) return close_session_with(s, call.result);
    Py_XDECREF(call.result);
    return close_session(s, words);
}
