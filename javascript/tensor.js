// A typed array with a shape.

/**
 * @typedef {Int8Array | Uint8Array | Uint8ClampedArray | Int16Array | Uint16Array | Int32Array | Uint32Array
 *     | BigInt64Array | BigUint64Array | Float32Array | Float64Array} TypedArray
 * @typedef {keyof typeof ARRAY_TYPES} Dtype
 * @typedef {number | bigint | boolean | NestedList} Nested
 * @typedef {Nested[]} NestedList
 */

/** What holds each dtype's elements. The first dtype of each is what it stands for by itself. */
export const ARRAY_TYPES = {
    i8: Int8Array, u8: Uint8Array, i16: Int16Array, u16: Uint16Array, i32: Int32Array, u32: Uint32Array,
    i64: BigInt64Array, u64: BigUint64Array, f32: Float32Array, f64: Float64Array,
    bool: Uint8Array, f16: Float32Array, bf16: Float32Array, c64: Float32Array, c128: Float64Array,
};

/** By name, so that an array from another frame counts too. @type {Map<unknown, Dtype>} */
const OWN_DTYPES = new Map([['Uint8ClampedArray', 'u8']]);
for (const [dtype, {name}] of Object.entries(ARRAY_TYPES)) {
    if (!OWN_DTYPES.has(name)) OWN_DTYPES.set(name, /** @type {Dtype} */ (dtype));
}

/** @param {unknown} data */
const typeName = data => Object.prototype.toString.call(data).slice('[object '.length, -1);

/** @param {Dtype} dtype */
export const isComplex = dtype => dtype === 'c64' || dtype === 'c128';

/**
 * The numbers in such an array, of which a complex element has two.
 * @param {readonly number[]} shape
 * @param {Dtype} dtype
 */
export const lengthOf = (shape, dtype) => shape.reduce((count, size) => count * size, isComplex(dtype) ? 2 : 1);

/**
 * An integer as a number, if one holds it exactly.
 * @param {number | bigint} element
 */
const plain = element => (Number.isSafeInteger(Number(element)) ? Number(element) : element);

/** @param {Tensor} tensor */
export function checkTensor({data, shape, dtype}) {
    const own = OWN_DTYPES.get(typeName(data));
    if (!own) throw new TypeError(`a Tensor needs a typed array of one of Ravel's dtypes, not ${typeName(data)}`);
    if (!Object.hasOwn(ARRAY_TYPES, dtype)) throw new TypeError(`there is no dtype called ${dtype}`);
    const {name} = ARRAY_TYPES[dtype];
    if (OWN_DTYPES.get(name) !== own) throw new TypeError(`${dtype} is held in ${name}, not ${typeName(data)}`);
    if (!Array.isArray(shape) || ![...shape].every(size => Number.isSafeInteger(size) && size >= 0)) {
        throw new TypeError(`a shape is a list of whole numbers that are not negative, not ${shape}`);
    }
    const needed = lengthOf(shape, dtype);
    if (needed !== data.length) {
        throw new RangeError(`${dtype} [${shape.join(', ')}] needs ${needed} numbers, but there are ${data.length}`);
    }
}

export class Tensor {
    /**
     * @param {TypedArray} data The elements, in row-major order. They are not copied.
     * @param {readonly number[]} [shape] By default it is a vector.
     * @param {Dtype} [dtype] Needed only for bool, f16, bf16, c64 and c128.
     */
    constructor(data, shape, dtype) {
        /** @readonly */
        this.data = data;
        /** @readonly */
        this.dtype = dtype ?? OWN_DTYPES.get(typeName(data)) ?? 'f64';
        /** @readonly */
        this.shape = shape ?? [Math.floor(data?.length / lengthOf([], this.dtype))];
        checkTensor(this);
    }

    /**
     * The elements in nested lists. An integer is a bigint only if no number is sure to hold it, and a complex number
     * is a list of its two parts.
     * @returns {Nested}
     */
    toList() {
        const shape = isComplex(this.dtype) ? [...this.shape, 2] : this.shape;
        let next = 0;
        /** @type {(axis: number) => Nested} */
        const from = axis => {
            if (axis < shape.length) return Array.from({length: shape[axis]}, () => from(axis + 1));
            return this.dtype === 'bool' ? this.data[next++] !== 0 : plain(this.data[next++]);
        };
        return from(0);
    }
}
