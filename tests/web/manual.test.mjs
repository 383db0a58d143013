// The examples of docs/javascript.md, as one module, in a project that has the package in its node_modules.
import assert from 'node:assert/strict';
import {execFileSync} from 'node:child_process';
import {cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import test from 'node:test';

const root = new URL('../../', import.meta.url);
const page = readFileSync(new URL('docs/javascript.md', root), 'utf8');
const program = [...page.matchAll(/^```javascript\n(.*?)^```$/gms)].map(([, block]) => block).join('');

const TYPED = `import {RavelError, Tensor, load, type Kept, type Value} from 'ravel-array';
    const ravel = await load();
    const kept: Kept = ravel.keep(new Tensor(new Float32Array(2), [1, 2], 'f16'));
    const result: Value = ravel.compile('(a, b) => a + b')(kept, [1, 2]);
    export const shape: readonly number[] = result instanceof Tensor ? result.shape : [];
    export const line = (error: RavelError): number | undefined => error.line;
    // @ts-expect-error
    ravel.run('x', {x: new Date()});
    // @ts-expect-error
    new Tensor(new Float32Array(2), [2], 'float');`;

function inProject(context, name, text, ...command) {
    const cwd = mkdtempSync(`${tmpdir()}/ravel-`);
    context.after(() => rmSync(cwd, {recursive: true}));
    cpSync(new URL('build-wasm/javascript', root), `${cwd}/node_modules/ravel-array`, {recursive: true});
    writeFileSync(`${cwd}/${name}`, text);
    return execFileSync(command[0], [...command.slice(1), name], {cwd, encoding: 'utf8'});
}

test("the manual's examples print what it says", context => {
    const expected = [...program.matchAll(/\/\/ => (.*)/g)].map(([, line]) => line);
    assert.ok(expected.length > 0);
    assert.deepEqual(inProject(context, 'example.mjs', program, process.execPath).trim().split('\n'), expected);
});

test('the declarations take a right program, and refuse wrong lines', context => {
    assert.equal(inProject(context, 'typed.mts', TYPED, 'tsc', '--noEmit', '--strict', '--module', 'nodenext'), '');
});
