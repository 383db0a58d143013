// One instance of ravel.wasm, with its context: scopes, errors, memory and text.

/**
 * @import {Exports, Pointer} from './exports.js'
 * @typedef {Exclude<typeof STATUSES[number], 'ok'>} ErrorKind
 */

/** In the order of rv_status. */
const STATUSES = /** @type {const} */ ([
    'ok', 'value', 'shape', 'type', 'index', 'overflow', 'memory', 'limit', 'syntax', 'file', 'callback', 'interrupted',
]);
/** In the order of rv_dtype. */
export const DTYPES = /** @type {const} */ ([
    'bool', 'i8', 'u8', 'i16', 'u16', 'i32', 'u32', 'i64', 'u64', 'f16', 'bf16', 'f32', 'f64', 'any', 'c64', 'c128',
]);
const MAX_RANK = 32;
const NOT_SUPPORTED = 52; // WASI's ENOSYS

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', {ignoreBOM: true});

export class RavelError extends Error {
    name = 'RavelError';

    /**
     * @param {ErrorKind} kind
     * @param {string} message
     */
    constructor(kind, message) {
        super(message);
        const place = /^ {2}at line (\d+), column (\d+)/m.exec(message);
        /** @readonly */
        this.kind = kind;
        /** In the program, from 1, if the error has a place there. @readonly */
        this.line = place ? Number(place[1]) : undefined;
        /** In code points, from 1. @readonly */
        this.column = place ? Number(place[2]) : undefined;
    }
}

export class Engine {
    /** @type {(value: Pointer, label: Pointer) => void} */
    onShow = () => {};
    /** What onShow threw, while the program unwinds. @type {unknown[]} */
    #thrown = [];
    /** @type {Error | undefined} */
    #breakdown;
    #heap = new Uint8Array();

    /** @param {WebAssembly.Module} module */
    static async start(module) {
        /** @type {Engine | undefined} */
        let engine = undefined;
        /** @type {(at: Pointer, bytes: number) => Uint8Array<ArrayBuffer>} */
        const bytesAt = (at, bytes) => new Uint8Array(c.memory.buffer, at, bytes);
        // All that the C library may ask for. There are no files and no environment.
        const system = {
            /** @type {(count: Pointer, bytes: Pointer) => number} */
            environ_sizes_get: (count, bytes) => (bytesAt(count, 4).fill(0), bytesAt(bytes, 4).fill(0), 0),
            environ_get: () => 0,
            /** @type {(at: Pointer, bytes: number) => number} */
            random_get: (at, bytes) => (crypto.getRandomValues(bytesAt(at, bytes)), 0),
            fd_write: () => NOT_SUPPORTED,
        };
        /** @type {(cx: Pointer, value: Pointer, label: Pointer) => void} */
        const show = (_, value, label) => engine && engine.#show(value, label);
        /** As in src/base/stack_wasm.c, whose own JavaScript needs Emscripten's loader. @param {number} bytes */
        const scoutReturns = bytes => {
            try {
                c.rv_scout(bytes);
            } catch {
                return false;
            }
            return true;
        };
        const {exports} = await WebAssembly.instantiate(module, {
            wasi_snapshot_preview1: system,
            env: {emscripten_notify_memory_growth() {}, rv_scout_returns: scoutReturns},
            ravel: {show},
        });
        const c = /** @type {Exports} */ (/** @type {unknown} */ (exports));
        engine = new Engine(c);
        return engine;
    }

    /** @param {Exports} c */
    constructor(c) {
        c._initialize();
        /** @readonly */
        this.c = c;
        /** @readonly */
        this.cx = c.js_context();
        /** @readonly */
        this.sizesAt = c.js_sizes();
    }

    /**
     * Any call may make the memory grow, which empties every view of it. So no view may be held across one.
     * @returns {ArrayBuffer}
     */
    get memory() {
        if (this.#heap.length === 0) this.#heap = new Uint8Array(this.c.memory.buffer);
        return this.#heap.buffer;
    }

    /**
     * Does the work, and then frees all the values that it made.
     * @template T
     * @param {() => T} work
     * @returns {T}
     */
    scope(work) {
        if (this.#breakdown) throw this.#breakdown;
        const {c, cx} = this, stack = c.emscripten_stack_get_current();
        c.rv_begin(cx);
        try {
            return work();
        } catch (cause) {
            // The C code was abandoned halfway, as when it is called with JavaScript's stack all but used up.
            if (cause instanceof WebAssembly.RuntimeError || c.emscripten_stack_get_current() !== stack) {
                this.#breakdown ??= new Error('this Ravel was cut off in the middle of a call; load another', {cause});
            }
            throw this.#breakdown ?? cause;
        } finally {
            if (!this.#breakdown) c.rv_end(cx);
        }
    }

    /**
     * A call's result, or else its error.
     * @param {Pointer} value
     */
    check(value) {
        if (value) return value;
        if (this.#thrown.length) throw this.#thrown.pop();
        const kind = /** @type {ErrorKind} */ (STATUSES[this.c.rv_error(this.cx)]);
        throw new RavelError(kind, this.text(this.c.rv_message(this.cx)));
    }

    /** @param {Pointer} kept */
    release(kept) {
        if (!this.#breakdown) this.c.rv_recycle(this.cx, kept);
    }

    /**
     * An exception must not pass through the C code, so it waits for the program to fail.
     * @param {Pointer} value
     * @param {Pointer} label
     */
    #show(value, label) {
        try {
            this.scope(() => this.onShow(value, label));
        } catch (error) {
            if (this.#breakdown) throw error;
            this.#thrown = [error];
            this.c.rv_raise(this.cx, STATUSES.indexOf('callback'), 0);
        }
    }

    /**
     * An array whose elements are still to be filled in.
     * @param {typeof DTYPES[number]} dtype
     * @param {readonly number[]} shape
     */
    blank(dtype, shape) {
        const sizes = new Float64Array(this.memory, this.sizesAt, MAX_RANK);
        shape.forEach((size, axis) => (sizes[axis] = size));
        return this.check(this.c.js_blank(this.cx, DTYPES.indexOf(dtype), shape.length));
    }

    /** @param {Pointer} value */
    shape(value) {
        const rank = this.c.js_shape(value);
        return [...new Float64Array(this.memory, this.sizesAt, rank)];
    }

    /**
     * A C array of them.
     * @param {Pointer[]} pointers
     */
    pointers(pointers) {
        const at = this.c.rv_data(this.blank('u32', [pointers.length]));
        new Uint32Array(this.memory, at, pointers.length).set(pointers);
        return at;
    }

    /**
     * A string value.
     * @param {string} text
     */
    string(text) {
        if (!text.isWellFormed()) throw new TypeError('a string has half of a surrogate pair, which UTF-8 cannot hold');
        const {c, cx} = this, most = 3 * text.length, room = this.blank('u8', [most]), at = c.rv_data(room);
        const {written} = encoder.encodeInto(text, new Uint8Array(this.memory, at, most));
        const string = c.rv_string_sized(cx, at, written);
        c.rv_discard(cx, room);
        return this.check(string);
    }

    /**
     * A C string.
     * @param {string} text
     * @param {string} what It is, for an error.
     */
    chars(text, what) {
        if (typeof text !== 'string') throw new TypeError(`${what} must be a string, not ${typeof text}`);
        if (text.includes('\0')) throw new TypeError(`${what} cannot have a NUL character`);
        return this.c.rv_to_string(this.cx, this.string(text));
    }

    /**
     * @param {Pointer} at
     * @param {number} [bytes] By default it ends at a NUL.
     */
    text(at, bytes = new Uint8Array(this.memory, at).indexOf(0)) {
        return decoder.decode(new Uint8Array(this.memory, at, bytes));
    }
}
