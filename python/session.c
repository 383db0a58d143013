/* Contexts, the GIL, Ctrl-C and exceptions.
 *
 * Each call borrows a context from a list that the GIL guards, so threads and nested calls never share one, and a
 * forked child finds only idle ones. A call on large arguments gives up the GIL at once. A small one keeps it, because
 * winning it back from a busy thread takes milliseconds, unless the library's polling shows that it runs long. */
#include "module.h"

#include <string.h>
#include <time.h>

enum {
    MOST_IDLE_SESSIONS = 8,
    LARGE_CALL_ELEMENTS = 4096,
    HOLD_GIL_NS = 1000 * 1000,
    SIGNAL_INTERVAL_NS = 100 * 1000 * 1000,
};

#ifndef CLOCK_MONOTONIC_COARSE
#define CLOCK_MONOTONIC_COARSE CLOCK_MONOTONIC
#endif

static session *idle;
static int idle_count;

static int64_t now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static void hold_gil(session *s) {
    if (s->released) PyEval_RestoreThread(s->released);
    s->released = NULL;
}

void start_work(session *s) {
    s->working = true;
    /* Most of a fused function's calls only record. */
    if (s->elements >= LARGE_CALL_ELEMENTS && !s->is_fused) s->released = PyEval_SaveThread();
}

void stop_work(session *s) {
    hold_gil(s);
    s->working = false;
}

static bool poll_signals(void *user) {
    session *s = user;
    int64_t now = now_ns();
    if (!s->last_poll) s->last_poll = now;
    if (now - s->last_poll < (s->released ? SIGNAL_INTERVAL_NS : HOLD_GIL_NS)) return false;

    s->last_poll = now;
    hold_gil(s);
    s->polling = true;
    bool is_interrupted = PyErr_CheckSignals() < 0;
    s->polling = false;
    if (is_interrupted) {
        if (!s->error_type) PyErr_Fetch(&s->error_type, &s->error, &s->traceback);
        PyErr_Clear();
        return true;
    }
    if (s->working) s->released = PyEval_SaveThread();
    return false;
}

static session *take_idle(void) {
    session *s = idle;
    if (s) {
        idle = s->next_idle;
        idle_count--;
    }
    return s;
}

static void make_idle(session *s) {
    if (idle_count == MOST_IDLE_SESSIONS) {
        rv_ctx_free(s->cx);
        PyMem_Free(s);
        return;
    }
    *s = (session){.cx = s->cx, .next_idle = idle};
    idle = s;
    idle_count++;
}

static session *new_session(void) {
    session *s = PyMem_Calloc(1, sizeof(session));
    rv_options options = {
        .threads = RV_ALL_CORES, .memory_limit = RV_MACHINE_MEMORY, .interrupted = poll_signals, .interrupted_user = s};
    if (s && (s->cx = rv_ctx_new(&options))) {
        rv_on_show(s->cx, show_in_python, NULL);
        return s;
    }
    PyMem_Free(s);
    PyErr_NoMemory();
    return NULL;
}

session *open_own_session(void) {
    session *s = idle ? take_idle() : new_session();
    if (s) rv_begin(s->cx);
    return s;
}

session *open_session(void) {
    return fusing_threads && fused_session && claim(fused_session) ? fused_session : open_own_session();
}

void recycle(rv_array *value) {
    session *fused = fusing_threads ? fused_session : NULL;
    if (fused && !fused->user && claim(fused)) {
        rv_recycle(fused->cx, value);
        fused->user = 0;
        return;
    }
    /* Off the list meanwhile, since a release callback can run any Python code. */
    session *s = take_idle();
    if (s) {
        rv_recycle(s->cx, value);
        make_idle(s);
    } else {
        rv_release(value);
    }
}

void with_gil(void (*release)(void *user), void *user) {
    if (!Py_IsInitialized()) return;
    PyGILState_STATE state = PyGILState_Ensure();
    release(user);
    PyGILState_Release(state);
}

void *fail_from_python(session *s) {
    if (!s->error_type) PyErr_Fetch(&s->error_type, &s->error, &s->traceback);
    PyErr_Clear();
    return rv_fail(s->cx, RV_ERROR_CALLBACK, "a Python exception was raised");
}

static PyObject *exception_class(rv_status status) {
    switch (status) {
    case RV_ERROR_TYPE: return PyExc_TypeError;
    case RV_ERROR_INDEX: return PyExc_IndexError;
    case RV_ERROR_OVERFLOW: return PyExc_OverflowError;
    case RV_ERROR_MEMORY: return PyExc_MemoryError;
    default: return PyExc_ValueError;
    }
}

static void raise_error(const session *s, rv_status status) {
    if (s->error_type) {
        PyErr_Restore(s->error_type, s->error, s->traceback);
        return;
    }
    const char *text = rv_message(s->cx);
    PyObject *message = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
    if (message) PyErr_SetObject(exception_class(status), message);
    Py_XDECREF(message);
}

/* It has no scope, whose end would have the faults looked for. */
static PyObject *close_fused_call(session *s, PyObject *result) {
    rv_ctx *cx = s->cx;
    rv_status status = rv_failed(cx) ? rv_error(cx) : RV_OK;
    if (rv_failed(cx)) rv_clear(cx);
    while (cx->owned_count > s->mark) rv_recycle(cx, cx->owned[--cx->owned_count].value);
    if (status != RV_OK || s->error_type) Py_CLEAR(result);
    if (status != RV_OK && status != RV_ERROR_CALLBACK && status != RV_ERROR_INTERRUPTED) { /* an earlier fault */
        Py_CLEAR(s->error_type);
        Py_CLEAR(s->error);
        Py_CLEAR(s->traceback);
    }
    if (status != RV_OK || s->error_type) raise_error(s, status);
    s->error_type = s->error = s->traceback = NULL;
    s->user = 0;
    return result;
}

PyObject *close_session_with(session *s, PyObject *result) {
    if (!result && PyErr_Occurred()) fail_from_python(s);
    if (s->is_fused) return close_fused_call(s, result);
    rv_status status = rv_end(s->cx);
    if (status != RV_OK || s->error_type) {
        Py_CLEAR(result);
        raise_error(s, status);
    }
    make_idle(s);
    return result;
}

PyObject *close_session(session *s, rv_array *result) {
    stop_work(s);
    return close_session_with(s, to_python(s, result, AS_RESULT));
}
