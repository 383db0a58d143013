/* DLPack's Python protocol. A capsule owns its tensor until a consumer renames it "used_...". */
#include "module.h"

#include "coerce/convert.h"
#include "ops/dlpack.h"

static const char VERSIONED[] = "dltensor_versioned", LEGACY[] = "dltensor";

static PyObject *request_capsule(PyObject *object) {
    PyObject *method = PyObject_GetAttrString(object, "__dlpack__");
    PyObject *no_args = method ? PyTuple_New(0) : NULL;
    PyObject *version = no_args ? Py_BuildValue("{s:(ii)}", "max_version", RV_DL_MAJOR_VERSION, 0) : NULL;
    PyObject *capsule = version ? PyObject_Call(method, no_args, version) : NULL;
    if (!capsule && version && PyErr_ExceptionMatches(PyExc_TypeError)) { /* a producer from before version 1 */
        PyErr_Clear();
        capsule = PyObject_CallNoArgs(method);
    }
    Py_XDECREF(version);
    Py_XDECREF(no_args);
    Py_XDECREF(method);
    return capsule;
}

/* The tensor, which is now the caller's, or NULL if the capsule has another name. */
static void *consume(PyObject *capsule, const char *name, const char *used_name) {
    if (!PyCapsule_IsValid(capsule, name)) return NULL;
    void *tensor = PyCapsule_GetPointer(capsule, name);
    PyCapsule_SetName(capsule, used_name);
    return tensor;
}

static rv_array *import_capsule(rv_ctx *cx, PyObject *capsule) {
    rv_dl_versioned *versioned = consume(capsule, VERSIONED, "used_dltensor_versioned");
    if (versioned) return rv_from_dlpack(cx, versioned);
    rv_dl_legacy *legacy = consume(capsule, LEGACY, "used_dltensor");
    if (legacy) return rv_from_dlpack_legacy(cx, legacy);
    return rv_fail(cx, RV_ERROR_TYPE, "expected a DLPack capsule that has not been used");
}

/* PyTorch negates some tensors lazily, with a bit that its capsules leave out. Resolving any other gives itself. */
static PyObject *capsule_of(PyObject *object) {
    if (PyCapsule_CheckExact(object)) return Py_NewRef(object);
    if (!PyObject_HasAttrString(object, "resolve_neg")) return request_capsule(object);
    PyObject *resolved = PyObject_CallMethod(object, "resolve_neg", NULL);
    PyObject *capsule = resolved ? request_capsule(resolved) : NULL;
    Py_XDECREF(resolved);
    return capsule;
}

rv_array *import_dlpack(session *s, PyObject *object) {
    PyObject *capsule = capsule_of(object);
    if (!capsule) return fail_from_python(s);
    rv_array *array = import_capsule(s->cx, capsule);
    Py_DECREF(capsule);
    return array;
}

static void delete_tensor(void *tensor, bool versioned) {
    if (versioned)
        ((rv_dl_versioned *)tensor)->deleter(tensor);
    else
        ((rv_dl_legacy *)tensor)->deleter(tensor);
}

static void delete_if_unused(PyObject *capsule) {
    bool versioned = PyCapsule_IsValid(capsule, VERSIONED);
    if (versioned || PyCapsule_IsValid(capsule, LEGACY))
        delete_tensor(PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule)), versioned);
}

/* `copy` is the protocol's True, False or None. */
static PyObject *make_capsule(rv_ctx *cx, rv_array *original, bool writable, bool versioned, PyObject *copy) {
    /* The legacy struct cannot say that memory is read-only. */
    bool must_copy = original && (copy == Py_True || (!versioned && shows_read_only_lease(original)));
    rv_array *x = must_copy ? rv_copy(cx, original, original->dtype) : original;
    void *tensor = versioned ? (void *)rv_to_dlpack(cx, x) : (void *)rv_to_dlpack_legacy(cx, x);
    if (!tensor) return NULL;

    const rv_dl_tensor *described =
        versioned ? &((rv_dl_versioned *)tensor)->dl_tensor : &((rv_dl_legacy *)tensor)->dl_tensor;
    bool copied = copy == Py_True || (described->data && described->data != original->data);
    if (versioned && (copied || writable)) ((rv_dl_versioned *)tensor)->flags = copied ? RV_DL_IS_COPIED : 0;
    PyObject *capsule = NULL;
    if (copy == Py_False && copied)
        PyErr_SetString(PyExc_BufferError, "DLPack can take this array only as a copy");
    else
        capsule = PyCapsule_New(tensor, versioned ? VERSIONED : LEGACY, delete_if_unused);
    if (!capsule) delete_tensor(tensor, versioned);
    return capsule;
}

PyObject *export_dlpack(rv_array *x, bool writable, PyObject *args) {
    int versioned = 0;
    PyObject *copy = NULL;
    if (!rv_is_dense(x))
        return PyErr_Format(PyExc_BufferError, "an array of text or ragged data is no tensor; use tolist()");
    session *s = PyArg_ParseTuple(args, "pO", &versioned, &copy) ? open_session() : NULL;
    /* A Buffer may let go of its memory meanwhile. An Array cannot, and a second hold would look like a function's. */
    return s ? close_session_with(s, make_capsule(s->cx, x->borrowed ? rv_own(s->cx, x) : x, writable, versioned, copy))
             : NULL;
}
