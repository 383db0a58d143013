// Values, from JavaScript to Ravel and back. Both ways copy, so no caller ever holds a view of the instance's memory.
import {DTYPES, RavelError} from './engine.js';
import {ARRAY_TYPES, Tensor, checkTensor, isComplex, lengthOf} from './tensor.js';

/**
 * @import {Engine} from './engine.js'
 * @import {Pointer} from './exports.js'
 * @import {Dtype, TypedArray} from './tensor.js'
 *
 * @typedef {number | bigint | boolean | string | null} Atom
 * @typedef {Atom | Tensor | Program | ValueList | {[name: string]: Value}} Value
 * @typedef {Value[]} ValueList
 * @typedef {Atom | Tensor | Program | TypedArray | Kept | InputList | {readonly [name: string]: Input}} Input
 * @typedef {readonly Input[]} InputList
 *
 * @typedef {object} Kept A value that stays in Ravel's memory, and so costs no copy as an input.
 * @property {() => Value} get Copies it out.
 * @property {() => void} free Frees it now, and not when it is collected.
 *
 * @typedef {((...args: Input[]) => Value) & {explain(...args: Input[]): string, free(): void}} Program
 */

/** In the order of rv_kind. */
const KINDS = /** @type {const} */ (['numeric', 'list', 'string', 'null', 'record', 'function']);
const MAX_NESTING = 256;

/** @param {unknown} number */
const isWhole = number => Number.isSafeInteger(number) && !Object.is(number, -0);

/** JavaScript has no arrays of these, so they cross as f32. @param {Dtype} dtype */
const isHalf = dtype => dtype === 'f16' || dtype === 'bf16';

/** The least magnitudes that round to an infinity. */
const HALF_LIMITS = {f16: 65520, bf16: 2 ** 128 - 2 ** 119};

/**
 * @param {TypedArray} data
 * @param {keyof typeof HALF_LIMITS} dtype
 */
function checkHalves(data, dtype) {
    const past = /** @type {Float32Array} */ (data).find(x => Number.isFinite(x) && Math.abs(x) >= HALF_LIMITS[dtype]);
    if (past) throw new RavelError('overflow', `${dtype} cannot hold ${past}`);
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, unknown>}
 */
export function isRecord(value) {
    if (typeof value !== 'object' || value === null) return false;
    const prototype = Object.getPrototypeOf(value);
    return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** The names of each record that came from Ravel. @type {WeakMap<object, string[]>} */
const orders = new WeakMap();

/**
 * A record's names in Ravel's order. Object.keys would move a name like 2024 to the front.
 * @param {Record<string, unknown>} record
 */
export function namesOf(record) {
    const kept = orders.get(record)?.filter(name => Object.hasOwn(record, name)) ?? [];
    return [...new Set([...kept, ...Object.keys(record)])];
}

/** Converts within one of the engine's scopes. */
export class Values {
    #engine;
    /** What each Kept and Program stands for. @type {WeakMap<object, Pointer>} */
    #held = new WeakMap();
    #collector = new FinalizationRegistry((/** @type {Pointer} */ kept) => this.#engine.release(kept));

    /** @param {Engine} engine */
    constructor(engine) {
        this.#engine = engine;
    }

    /**
     * @param {unknown} value
     * @returns {Pointer}
     */
    put(value, depth = 0) {
        const engine = this.#engine, {c, cx} = engine;
        if (depth > MAX_NESTING) throw new RavelError('limit', `a value is nested past the limit of ${MAX_NESTING}`);
        if (value === null) return engine.check(c.rv_null(cx));
        switch (typeof value) {
            case 'boolean': return engine.check(c.rv_bool(cx, value));
            case 'number': return engine.check(isWhole(value) ? c.rv_int(cx, BigInt(value)) : c.rv_float(cx, value));
            case 'bigint': return this.#putInteger(value);
            case 'string': return engine.string(value);
        }
        if (value instanceof Tensor) return this.#putTensor(value);
        if (ArrayBuffer.isView(value)) return this.#putTensor(new Tensor(/** @type {TypedArray} */ (value)));
        if (Array.isArray(value)) return this.#putList(value, depth);
        const kept = this.#held.get(/** @type {object} */ (value));
        if (kept === 0) throw new TypeError('this value has been freed');
        if (kept) return engine.check(c.rv_hand_over(cx, c.rv_share(kept)));
        if (isRecord(value)) {
            const [names, fields, count] = this.putFields(value, depth + 1);
            return engine.check(c.rv_record(cx, names, fields, BigInt(count)));
        }
        const name = typeof value === 'object' ? value.constructor?.name : typeof value;
        const advice = typeof value === 'function' ? "; a function must come from this Ravel's compile" : '';
        throw new TypeError(`Ravel has no value for ${name}${advice}`);
    }

    /**
     * The names and the values, as C arrays, and their count.
     * @param {Record<string, unknown>} record
     * @returns {[Pointer, Pointer, number]}
     */
    putFields(record, depth = 0) {
        const engine = this.#engine, names = namesOf(record);
        return [
            engine.pointers(names.map(name => engine.chars(name, 'a name'))),
            engine.pointers(names.map(name => this.put(record[name], depth))),
            names.length,
        ];
    }

    /** @param {bigint} value */
    #putInteger(value) {
        const engine = this.#engine, {c, cx} = engine;
        if (BigInt.asIntN(64, value) === value) return engine.check(c.rv_int(cx, value));
        if (BigInt.asUintN(64, value) === value) return engine.check(c.rv_uint(cx, value));
        throw new RavelError('overflow', `${value} does not fit 64 bits`);
    }

    /** @param {Tensor} tensor */
    #putTensor(tensor) {
        checkTensor(tensor); // its buffer may have been resized or transferred
        const engine = this.#engine, {c, cx} = engine, {data, shape, dtype} = tensor;
        if (isHalf(dtype)) checkHalves(data, dtype);
        const array = engine.blank(isHalf(dtype) ? 'f32' : dtype, shape);
        this.#elements(array, dtype, data.length).set(/** @type {never} */ (data));
        return isHalf(dtype) ? engine.check(c.rv_cast(cx, array, DTYPES.indexOf(dtype))) : array;
    }

    /**
     * @param {unknown[]} list
     * @param {number} depth
     */
    #putList(list, depth) {
        const engine = this.#engine, {c, cx} = engine;
        if (list.length > 0 && list.findIndex(item => typeof item !== 'number') < 0) {
            const numbers = this.#putTensor(new Tensor(new Float64Array(/** @type {number[]} */ (list))));
            return engine.check(c.js_literal(cx, numbers, list.every(isWhole)));
        }
        const items = Array.from(list, item => this.put(item, depth + 1));
        return engine.check(c.rv_list(cx, engine.pointers(items), BigInt(items.length)));
    }

    /**
     * A view, which lasts until the next call.
     * @param {Pointer} array
     * @param {Dtype} dtype
     * @param {number} length
     */
    #elements(array, dtype, length) {
        const at = length && this.#engine.c.rv_data(array);
        return new ARRAY_TYPES[dtype](this.#engine.memory, at, length);
    }

    /**
     * @param {Pointer} value A call's result, which is 0 if that failed.
     * @returns {Value}
     */
    get(value) {
        const engine = this.#engine, {c, cx} = engine;
        switch (KINDS[c.rv_kind_of(engine.check(value))]) {
            case 'numeric': return this.#getNumbers(value);
            case 'list': return this.#getParts(value, c.rv_item);
            case 'string': return engine.text(c.rv_to_string(cx, value), Number(c.rv_length(value)));
            case 'null': return null;
            case 'function': return this.program(value);
            case 'record': return this.#getRecord(value);
        }
    }

    /** @param {Pointer} value */
    #getRecord(value) {
        const engine = this.#engine, {c, cx} = engine;
        const names = /** @type {string[]} */ (this.#getParts(engine.check(c.rv_keys(cx, value)), c.rv_item));
        const record = Object.fromEntries(this.#getParts(value, c.rv_field_at).map((field, i) => [names[i], field]));
        orders.set(record, names);
        return record;
    }

    /**
     * @param {Pointer} whole
     * @param {(cx: Pointer, whole: Pointer, index: bigint) => Pointer} part
     */
    #getParts(whole, part) {
        const engine = this.#engine, length = Number(engine.c.rv_length(whole));
        return Array.from({length}, (_, i) => engine.scope(() => this.get(part(engine.cx, whole, BigInt(i)))));
    }

    /** @param {Pointer} value */
    #getNumbers(value) {
        const engine = this.#engine, {c, cx} = engine;
        const dtype = /** @type {Dtype} */ (DTYPES[c.rv_dtype_of(value)]), shape = engine.shape(value);
        const wide = isHalf(dtype) ? c.rv_cast(cx, value, DTYPES.indexOf('f32')) : value;
        const data = this.#elements(engine.check(c.rv_contiguous(cx, wide)), dtype, lengthOf(shape, dtype));
        if (shape.length > 0 || isComplex(dtype)) return new Tensor(data.slice(), shape, dtype);
        return /** @type {Atom} */ (new Tensor(data, shape, dtype).toList());
    }

    /**
     * Makes an object stand for a value, until it is freed or collected.
     * @template {object} T
     * @param {T} holder
     * @param {Pointer} value
     */
    #hold(holder, value) {
        const engine = this.#engine, kept = engine.check(engine.c.rv_keep(engine.cx, value));
        this.#held.set(holder, kept);
        this.#collector.register(holder, kept, holder);
        const free = () => {
            if (this.#collector.unregister(holder)) engine.release(kept);
            this.#held.set(holder, 0);
        };
        return Object.assign(holder, {free});
    }

    /**
     * @param {Pointer} value
     * @returns {Kept}
     */
    keep(value) {
        /** @type {Kept} */
        const kept = this.#hold({get: () => this.#engine.scope(() => this.get(this.put(kept)))}, value);
        return kept;
    }

    /**
     * @param {Pointer} f
     * @returns {Program}
     */
    program(f) {
        const engine = this.#engine, {c, cx} = engine;
        /** @type {(call: typeof c.rv_invoke, args: Input[]) => Value} */
        const apply = (call, args) => engine.scope(
            () => this.get(call(cx, this.put(program), 0, engine.pointers(args.map(x => this.put(x))), args.length)),
        );
        /** @type {Program} */
        const program = Object.assign(this.#hold((/** @type {Input[]} */ ...args) => apply(c.rv_invoke, args), f), {
            explain: (/** @type {Input[]} */ ...args) => /** @type {string} */ (apply(c.rv_explain, args)),
        });
        return program;
    }
}
