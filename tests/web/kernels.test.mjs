// The kernels that use WebAssembly's own vector instructions, against plain loops.
import assert from 'node:assert/strict';
import test from 'node:test';
import {Tensor, randoms, ravel} from './support.mjs';

const LENGTHS = [1, 7, 8, 15, 16, 17, 63, 64, 65, 255, 257, 1000, 4099];
const TYPES = [Int8Array, Uint8Array, Int16Array, Uint16Array, Int32Array, Uint32Array, BigInt64Array, Float32Array,
    Float64Array];
const random = randoms(1);

/** Any bits, or for floats any of a range. */
function noise(Type, length) {
    if (Type.name.startsWith('Float')) return Type.from({length}, () => 800 * random() - 300);
    return new Type(Uint8Array.from({length: length * Type.BYTES_PER_ELEMENT}, () => 256 * random()).buffer);
}

function each(name, types, check) {
    test(name, () => {
        for (const Type of types) for (const length of LENGTHS) check(noise(Type, length), Type, length);
    });
}

const gives = (source, inputs, expected) => assert.deepEqual(ravel.run(source, inputs).data, expected, source);
const clamp = (x, low, high) => Math.min(Math.max(Math.trunc(x), low), high);

each('masks select and update', TYPES, (x, Type, length) => {
    for (const density of [0.05, 0.5, 0.95]) {
        const flags = Uint8Array.from({length}, () => random() < density), mask = new Tensor(flags, [length], 'bool');
        const chosen = x.filter((_, i) => flags[i]), updates = noise(Type, chosen.length);
        let next = 0;
        gives('x[mask]', {x, mask}, chosen);
        gives('booleanMaskUpdate(x, mask, updates)', {x, mask, updates},
            x.map((old, i) => (flags[i] ? updates[next++] : old)));
        gives('x[x > x[0]]', {x}, x.filter(element => element > x[0]));
    }
});

each('sorts and extremes', TYPES, x => {
    const sorted = x.toSorted();
    gives('sort(x)', {x}, sorted);
    gives('x[[argmin(x), argmax(x)]]', {x}, x.constructor.of(sorted[0], sorted.at(-1)));
    assert.equal(ravel.run('min(x) == low[0] && max(x) == high[0]', {x, low: sorted, high: sorted.toReversed()}), true);
    gives('x[::-1]', {x}, x.toReversed());
});

each('a NaN comes through an extreme', [Float32Array, Float64Array], (x, _, length) => {
    x[Math.floor(random() * length)] = NaN;
    assert.deepEqual(ravel.run('[min(x), max(x)]', {x}).toList(), [NaN, NaN]);
});

each('casts saturate', TYPES.filter(Type => Type !== BigInt64Array), x => {
    gives("cast(x, 'u8')", {x}, Uint8Array.from(x, element => clamp(element, 0, 255)));
    gives("cast(x, 'u16')", {x}, Uint16Array.from(x, element => clamp(element, 0, 65535)));
    gives("cast(x, 'i32')", {x}, Int32Array.from(x, element => clamp(element, -(2 ** 31), 2 ** 31 - 1)));
    gives("cast(x, 'i64')", {x}, BigInt64Array.from(x, element => BigInt(Math.trunc(element))));
    gives("cast(x, 'f32')", {x}, Float32Array.from(x));
    gives("cast(cast(x, 'f64') * 3 + 1, 'f32')", {x}, Float32Array.from(x, element => element * 3 + 1));
});

each('integers widen, or overflow', [Int32Array], x => {
    gives("cast(x, 'i64') * x", {x}, BigInt64Array.from(x, element => BigInt(element) ** 2n));
    assert.equal(ravel.run('sum(x)', {x}), x.reduce((a, b) => a + b));
    x[x.length - 1] = 46341;
    assert.throws(() => ravel.run('x * x', {x}), {kind: 'overflow'});
});

each('channels are split and joined', [Uint8Array, Int16Array, Float32Array], (_, Type, length) => {
    for (const channels of [2, 3, 4]) {
        const data = noise(Type, length * channels), x = new Tensor(data, [length, channels]);
        const planes = data.map((__, i) => data[i % length * channels + Math.floor(i / length)]);
        gives('T(x)', {x}, planes);
        gives('T(x)', {x: new Tensor(planes, [channels, length])}, data);
        gives('x[:, ::-1]', {x}, data.map((__, i) => data[i + channels - 1 - 2 * (i % channels)]));
        const Wide = Type === Float32Array ? Type : Int32Array;
        const first = i => data[i * channels], last = i => data[(i + 1) * channels - 1];
        gives('x[:, 0] - x[:, -1]', {x}, Wide.from({length}, (__, i) => first(i) - last(i)));
        gives("cast(x[:, -1], 'f32') * 0.5", {x}, Float32Array.from({length}, (__, i) => last(i) / 2));
    }
});

test('a picture is resized', () => {
    const [height, width, wider] = [5, 67, 150];
    for (const channels of [1, 3, 4]) {
        const data = noise(Uint8Array, height * width * channels), x = new Tensor(data, [height, width, channels]);
        ravel.run('resize(x, size)', {x, size: [height, wider]}).data.forEach((got, i) => {
            const pixel = Math.floor(i / channels), row = Math.floor(pixel / wider);
            const at = column => data[(row * width + clamp(column, 0, width - 1)) * channels + i % channels];
            const place = (pixel % wider + 0.5) * width / wider - 0.5, left = Math.floor(place);
            assert.ok(Math.abs(got - (at(left) + (at(left + 1) - at(left)) * (place - left))) < 1, `element ${i}`);
        });
    }
});
