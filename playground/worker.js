// Runs programs away from the page. Its first message is ravel.wasm, and each of the others names one of the tasks.
import {RavelError, Tensor, load} from '../javascript/ravel.js';
import {partsOf, summaryOf} from './views.js';

/**
 * @import {Kept, Ravel, ReadOptions} from '../javascript/ravel.js'
 * @import {Part} from './views.js'
 *
 * @typedef {{pixels: ImageData} | {bytes: ArrayBuffer, fileName: string, options: ReadOptions}} Content
 * @typedef {{source: string, ids: [name: string, id: number][]}} Job
 * @typedef {{error: string, line?: number, column?: number, shown?: Part[], isFatal?: boolean}} Failure
 * @typedef {typeof tasks} Tasks
 */

const MOST_SHOWN = 12;

/** @type {Ravel} */
let ravel;
/** @type {Map<number, Kept>} */
const inputs = new Map();
/** From the running program's calls of `show`. @type {Part[]} */
let shown = [];

/**
 * RGB, or RGBA if any pixel is see-through.
 * @param {ImageData} image
 */
function keepPixels({data, width, height}) {
    const rgba = new Tensor(data, [height, width, 4]);
    return ravel.keep(ravel.run('all(rgba[..., 3] == 255) ? rgba[..., :3] : rgba', {rgba}));
}

/** @param {Job} job */
const inputsOf = ({ids}) => Object.fromEntries(ids.map(([name, id]) => [name, inputs.get(id) ?? null]));

const tasks = {
    /**
     * @param {number} id
     * @param {Content} content
     */
    add(id, content) {
        const kept = 'pixels' in content ? keepPixels(content.pixels)
            : ravel.read(content.bytes, content.fileName, content.options);
        inputs.set(id, kept);
        return {summary: summaryOf(kept.get())};
    },

    /** @param {number} id */
    remove(id) {
        inputs.get(id)?.free();
        inputs.delete(id);
        return {};
    },

    /** @param {Job} job */
    result(job) {
        const start = performance.now(), value = ravel.run(job.source, inputsOf(job));
        return {milliseconds: performance.now() - start, parts: [...shown, ...partsOf(value, '')]};
    },

    /** @param {Job} job */
    plan: job => ({plan: ravel.explain(job.source, inputsOf(job))}),

    /** @param {Job} job */
    c: job => ravel.toC(job.source, inputsOf(job)),
};

/** @param {Blob} wasm */
async function start(wasm) {
    ravel = await load(await new Response(wasm.stream().pipeThrough(new DecompressionStream('gzip'))).arrayBuffer());
    ravel.onShow = (value, label) => {
        if (shown.length < MOST_SHOWN) shown.push(...partsOf(value, label ?? 'show'));
    };
}

/**
 * @param {unknown} error
 * @returns {Failure}
 */
function failure(error) {
    if (error instanceof RavelError) return {error: error.message, line: error.line, column: error.column, shown};
    return {error: error instanceof Error ? error.message : String(error), isFatal: !(error instanceof TypeError)};
}

/** @type {Promise<void> | undefined} */
let started;

onmessage = async ({data}) => {
    if (!started) {
        started = start(data);
        return;
    }
    try {
        await started;
        shown = [];
        postMessage(Reflect.apply(tasks[/** @type {keyof Tasks} */ (data.task)], undefined, data.args));
    } catch (error) {
        postMessage(failure(error));
    }
};
