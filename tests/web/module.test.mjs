import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {once} from 'node:events';
import {mkdtempSync, readFileSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import test from 'node:test';
import {Worker} from 'node:worker_threads';
import {RavelError, Tensor, load, namesOf, ravel} from './support.mjs';

const utf8 = text => new TextEncoder().encode(text);

test('a finite number does not become an infinity on its way in', () => {
    const echo = (number, dtype) => ravel.run('x', {x: new Tensor(Float32Array.of(number), [], dtype)});
    assert.deepEqual([echo(65519, 'f16'), echo(-Infinity, 'f16')], [65504, -Infinity]);
    assert.throws(() => echo(-65520, 'f16'), {kind: 'overflow'});
    assert.throws(() => echo(3.4e38, 'bf16'), {kind: 'overflow'});
});

test('every dtype goes in and comes out', () => {
    const samples = {
        i8: Int8Array.of(-128, 127), u8: Uint8Array.of(0, 255), i16: Int16Array.of(-32768, 1),
        u16: Uint16Array.of(65535, 1), i32: Int32Array.of(-(2 ** 31), 1), u32: Uint32Array.of(2 ** 32 - 1, 1),
        i64: BigInt64Array.of(-(2n ** 63n), 1n), u64: BigUint64Array.of(2n ** 64n - 1n, 1n),
        f32: Float32Array.of(-0, NaN), f64: Float64Array.of(5e-324, -Infinity), bool: Uint8Array.of(1, 0),
        f16: Float32Array.of(65504, 0.5), bf16: Float32Array.of(2 ** 100, 3), c64: Float32Array.of(1, 2, 3, 4),
        c128: Float64Array.of(1, 2, 3, 4),
    };
    for (const [dtype, data] of Object.entries(samples)) {
        const x = new Tensor(data, [2, 1], dtype);
        assert.deepEqual(ravel.run('{x, type: dtype(x)}', {x}), {x, type: dtype});
    }
});

test('a typed array is a vector, wherever it starts in its buffer', () => {
    const x = Int16Array.of(9, 1, 2, 9).subarray(1, 3);
    assert.deepEqual(ravel.run('x * 2', {x}), new Tensor(Int32Array.of(2, 4)));
    assert.equal(ravel.run('dtype(x)', {x: new Uint8ClampedArray(1)}), 'u8');
    assert.equal(ravel.run('sum(x)', {x: Buffer.from([1, 2])}), 3);
    assert.deepEqual(ravel.run('T(x)', {x: new Tensor(new Float32Array(), [0, 3])}).shape, [3, 0]);
});

test('any byte but 0 is true', () => {
    const x = new Tensor(Uint8Array.from({length: 300}, (_, i) => i % 3 * 100), [300], 'bool');
    assert.deepEqual(ravel.run('[sum(x), sum(!x), size(arange(300)[x])]', {x}).toList(), [200, 100, 200]);
});

test('plain values go in and come out', () => {
    const text = '\ufeffé\0😀';
    for (const x of [0, -0, 1.5, NaN, 2 ** 53 - 1, 2n ** 53n + 1n, 2n ** 64n - 1n, true, null, '', text, ['a', 1, null],
        {a: {b: text}}, JSON.parse('{"__proto__": 1}'), {}]) {
        assert.deepEqual(ravel.run('x', {x}), x);
    }
    assert.deepEqual(ravel.run('x', {x: [[1], [2, 3]]}).map(row => row.toList()), [[1], [2, 3]]);
    assert.deepEqual(ravel.run('x', {x: [[1, 2.5], [3, 4]]}), new Tensor(Float64Array.of(1, 2.5, 3, 4), [2, 2]));
});

test('numbers and their lists take the dtype of what they meet', () => {
    for (const y of [2, 0.5, [1, 2], [0.5, 1], [[1, 2]]]) {
        assert.equal(ravel.run('x * y', {x: Float32Array.of(1, 2), y}).dtype, 'f32');
    }
});

test('a record keeps the order of its names', () => {
    const table = ravel.run("{city: 1, '2024': 2, '2023': 3}");
    assert.deepEqual(namesOf(table), ['city', '2024', '2023']);
    delete table[2024];
    table.more = 4;
    assert.deepEqual(ravel.run('keys(table)', {table}), ['city', '2023', 'more']);
});

test('inputs and results are copies, which outlast the growth of the memory', async () => {
    const fresh = await load(), x = Float64Array.of(1, 2), kept = fresh.keep(x);
    const changed = fresh.run('x[0] = 7; kept[0] = 8; [x, kept]', {x, kept});
    const large = new Uint8Array(40e6).fill(1);
    assert.equal(fresh.run('sum(large) + size(sort(large))', {large}), 80e6);
    assert.deepEqual([changed.toList(), [...x], kept.get().toList()], [[[7, 2], [8, 2]], [1, 2], [1, 2]]);
});

test('a compiled function takes arguments, and is one', () => {
    const scale = ravel.compile('(x, by = 2) => x * by');
    assert.deepEqual([scale(3), scale(3, 4), ravel.compile('a - b')({a: 5, b: 1})], [6, 12, 4]);
    assert.equal(ravel.run('(a, b) => a - b', {b: 1, a: 5}), 4);
    assert.equal(ravel.run('f(f(1))', {f: scale}), 4);
    assert.equal(ravel.compile('a => b => a + b')(1)(2), 3);
    assert.match(scale.explain(new Float32Array(99999)), /^1\. pass: mul\n {2}stores f32 \[99999\]/);
    scale.free();
    scale.free();
    assert.throws(() => scale(1), /has been freed/);
});

test('an error has a kind and a place', () => {
    const failures = [
        ["x = '😀'; [1, 2] + [1, 2, 3]", {kind: 'shape', line: 1, column: 17}],
        ['x = 1\n  nothing', {kind: 'syntax', line: 2, column: 3}],
        ['2 ** 62 * 2', {kind: 'overflow'}],
        ['[1][5]', {kind: 'index'}],
        ['sort(arange(3e8))', {kind: 'memory'}],
    ];
    for (const [source, expected] of failures) {
        assert.throws(() => ravel.run(source), RavelError);
        assert.throws(() => ravel.run(source), expected);
    }
    assert.equal(ravel.run('1 + 1'), 2);
});

test('bad arguments are refused by name', () => {
    const circle = [], gone = new Tensor(new Float32Array(4));
    circle.push(circle);
    structuredClone(gone.data.buffer, {transfer: [gone.data.buffer]});
    const values = [
        [undefined, /no value for undefined/], [new Map(), /no value for Map/], [Math.sin, /no value for function/],
        [new DataView(new ArrayBuffer(1)), /not DataView/], [new Array(2), /undefined/], [2n ** 64n, /64 bits/],
        ['\ud800', /surrogate/], [circle, /nested past/], [gone, /needs 4 numbers/],
        [new Tensor(Int8Array.of(1), Array(33).fill(1)), /32/],
    ];
    for (const [x, message] of values) assert.throws(() => ravel.run('x', {x}), message);
    assert.throws(() => ravel.run(5), /a program must be a string/);
    assert.throws(() => ravel.run('1\0 + 1'), /NUL/);
    assert.throws(() => ravel.run('x', [1]), /plain object/);
    assert.throws(() => new Tensor([1, 2]), /needs a typed array/);
    assert.throws(() => new Tensor(new Int8Array(2), [3]), /needs 3 numbers/);
    assert.throws(() => new Tensor(new Int8Array(2), [2], 'f32'), /held in Float32Array/);
    assert.throws(() => new Tensor(new Int8Array(2), [-1, -2]), /not negative/);
});

test('show calls back, and may throw or run another program', async () => {
    const own = await load(), seen = [], failure = new Error('enough');
    own.onShow = (value, label) => seen.push([own.run('x + 1', {x: value}), label]);
    assert.equal(own.run("show(1) + show(2, 'two')"), 3);
    assert.deepEqual(seen, [[2, undefined], [3, 'two']]);
    own.onShow = () => assert.fail(failure);
    assert.throws(() => own.run('while (true) { show(1) }; 0'), error => error === failure);
    assert.throws(() => own.run('[1][5]'), {kind: 'index'});
});

test('calls leave nothing behind', () => {
    const work = () => {
        ravel.run('{sorted: sort(x), words}', {x: new Float32Array(999), words: ['a', {b: [1, 2]}]});
        assert.throws(() => ravel.run('x[999]', {x: new Float32Array(999)}));
        assert.throws(() => ravel.run('x', {x: ['a', undefined]}));
        assert.throws(() => ravel.read(utf8('[1,'), 'a.json'));
        ravel.read(utf8('a,b\n"x",1\n'), 'a.csv').free();
        ravel.compile('x => x').free();
    };
    work();
    const before = ravel.bytesInUse();
    for (let i = 0; i < 100; i++) work();
    assert.ok(ravel.bytesInUse() <= before);
});

test('endless recursion is an error, whatever the size of the stack', async () => {
    const nest = 'nest = reduceAll(arange(250), (a, b) => [a, 1], 1); ';
    const programs = ['f(x)', 'generate(f, 1)', 'findArray([1, 2], [1], f)', 'scanAxis([1, 2], f)', 'map(f, nest)',
        'outer(nest, nest, f)', 'mapDeep(f, 249, nest)'].map(body => `${nest}f = x => ${body}; f(1)`);
    const script = `const {parentPort, workerData: {url, programs}} = require('node:worker_threads');
        import(url).then(({ravel}) => parentPort.postMessage([...programs, ...programs, '1 + 1'].map(program => {
            try { return ravel.run(program); } catch (error) { return error.kind ?? error.message; }
        })));`;
    for (const stackSizeMb of [0.5, 0.6, 0.75, 1, 4]) {
        const workerData = {url: import.meta.resolve('./support.mjs'), programs};
        const worker = new Worker(script, {eval: true, workerData, resourceLimits: {stackSizeMb}});
        const [answers] = await once(worker, 'message');
        assert.deepEqual(answers, [...Array(2 * programs.length).fill('limit'), 2], `${stackSizeMb} MB`);
    }
});

test('files are read', () => {
    const file = readFileSync(new URL('../../examples/data/digits.npy', import.meta.url));
    const digits = new Tensor(new Uint8Array(file.subarray(-1797 * 64)), [1797, 64]);
    assert.deepEqual(ravel.read(file, 'digits.NPY').get(), digits);
    const table = {name: ['a; "b"', 'é'], size: new Tensor(Float64Array.of(1.5, 2.25))};
    const text = 'name;size\r\n"a; ""b""";1,5\r\né;2,25\r\n';
    assert.deepEqual(ravel.read(utf8(text).buffer, 'a.csv').get(), table);
    assert.deepEqual(ravel.read(Buffer.from(text, 'latin1'), 'a.csv', {encoding: 'cp1252'}).get(), table);
    assert.deepEqual(ravel.read(Buffer.from(text, 'utf16le'), 'a.csv', {encoding: 'utf-16'}).get(), table);
    assert.deepEqual(ravel.read(Buffer.from(`\ufeff${text}`, 'utf16le'), 'a.csv', {encoding: 'utf-16'}).get(), table);
    assert.deepEqual(ravel.read(utf8(`a title\n${text}`), 'a.csv', {skipLines: 1, separator: ';'}).get(), table);
    assert.deepEqual(namesOf(ravel.read(utf8('1\t2\n3\t4\n'), 'a.tsv', {header: true}).get()), ['1', '2']);
    assert.deepEqual(ravel.read(utf8('{"a": null}'), 'a.json').get(), {a: null});

    assert.throws(() => ravel.read(file.subarray(0, 999), 'cut.npy'), {kind: 'file', message: /^cut\.npy/});
    assert.throws(() => ravel.read(Buffer.from(text, 'latin1'), 'a.csv'), {kind: 'file', message: /UTF-8/});
    assert.throws(() => ravel.read(file, 'a.png'), /only \.npy/);
    assert.throws(() => ravel.read(file, 'a.csv', {heading: true}), /no option called heading/);
    assert.throws(() => ravel.read(text, 'a.csv'), /needs an ArrayBuffer/);
});

test('a C function cannot take a name from the C library', () => {
    const inputs = {x: new Float32Array(3)};
    for (const name of ['sin', 'sqrtf', 'free', 'int'])
        assert.throws(() => ravel.toC('x + 1', inputs, name), /reserved or taken/);
    assert.match(ravel.toC('x + 1', inputs, 'sine').header, /sine/);
});

test('the C that it writes gives the same numbers', context => {
    const folder = mkdtempSync(`${tmpdir()}/ravel-`);
    context.after(() => rmSync(folder, {recursive: true}));
    const {code, header} = ravel.toC('sum(exp(x * by))', {x: new Float32Array(3), by: 0.5}, 'total');
    writeFileSync(`${folder}/total.h`, header);
    writeFileSync(`${folder}/total.c`, code);
    writeFileSync(`${folder}/main.c`, `#include "total.h"
        #include <stdio.h>
        int main(void) {
            static char work[TOTAL_WORK_BYTES];
            float out;
            return total((float[]){0, 2, 4}, &out, work) || printf("%.4f\\n", out) < 0;
        }`);
    const run = (command, ...args) => execFileSync(command, args, {cwd: folder, encoding: 'utf8'});
    const expected = (1 + Math.E + Math.E ** 2).toFixed(4) + '\n';
    run('cc', 'main.c', 'total.c', '-lm', '-o', 'main');
    assert.equal(run('./main'), expected);
    run(`${import.meta.dirname}/../../.conda/emscripten/bin/emcc`, '-msimd128', 'main.c', 'total.c', '-o', 'a.cjs');
    assert.equal(run(process.execPath, 'a.cjs'), expected);
});
