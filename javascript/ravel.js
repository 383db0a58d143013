// Ravel for Node and the browser. docs/javascript.md is its manual.
import {Engine} from './engine.js';
import {Values, isRecord} from './values.js';

export {RavelError} from './engine.js';
export {Tensor} from './tensor.js';
export {namesOf} from './values.js';

/**
 * @typedef {import('./tensor.js').Dtype} Dtype
 * @typedef {import('./values.js').Input} Input
 * @typedef {import('./values.js').Kept} Kept
 * @typedef {import('./values.js').Program} Program
 * @typedef {import('./values.js').Value} Value
 * @typedef {{readonly [name: string]: Input}} Inputs
 *
 * @typedef {object} ReadOptions What is left out goes by the file, and is an error if the file leaves it in doubt.
 * @property {string} [encoding] As iconv names it. The default is UTF-8.
 * @property {string} [separator] A space stands for any run of spaces.
 * @property {boolean} [header] Whether the first row names the columns.
 * @property {boolean} [decimalComma] Whether 1,5 is one and a half.
 * @property {boolean} [keepEmptyRows] Whether a row of separators alone is a row of missing values.
 * @property {boolean} [keepTotals] Whether the last row is data, if it starts with a word like Total.
 * @property {boolean} [rowNames] Whether the header has no cell for the first column, as R writes it.
 * @property {number} [skipLines] The number of lines above the table.
 */

/** As rv_format numbers them. */
const FORMATS = new Map([['npy', 1], ['csv', 4], ['tsv', 5], ['tab', 5], ['json', 6], ['txt', 10]]);

/** @param {unknown} value */
const isBoolean = value => typeof value === 'boolean';

/** @type {Record<keyof ReadOptions, (value: unknown) => boolean>} */
const READ_OPTIONS = {
    encoding: value => typeof value === 'string',
    separator: value => typeof value === 'string' && /^[,;:|\t ~^/]$/.test(value),
    header: isBoolean,
    decimalComma: isBoolean,
    keepEmptyRows: isBoolean,
    keepTotals: isBoolean,
    rowNames: isBoolean,
    skipLines: value => typeof value === 'number' && value === value >>> 0,
};

/** An rv_choice. @param {boolean | undefined} option */
const choice = option => (option === undefined ? 0 : option ? 1 : 2);

/**
 * Starts an instance, with a memory of its own.
 * @param {BufferSource | WebAssembly.Module} [wasm] By default, the ravel.wasm beside this file.
 */
export async function load(wasm) {
    wasm ??= await readWasm(new URL('ravel.wasm', import.meta.url));
    return new Ravel(await Engine.start(wasm instanceof WebAssembly.Module ? wasm : await WebAssembly.compile(wasm)));
}

/**
 * @param {URL} url
 * @returns {Promise<BufferSource>}
 */
async function readWasm(url) {
    // Node's fetch refuses files. Asked for in this way, its module is hidden from bundlers.
    if (url.protocol === 'file:') return Reflect.get(globalThis, 'process').getBuiltinModule('fs').readFileSync(url);
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${url} could not be fetched: ${response.status} ${response.statusText}`);
    return response.arrayBuffer();
}

export class Ravel {
    #engine;
    #values;

    /** What a program's `show` calls. @type {(value: Value, label: string | undefined) => void} */
    onShow = (value, label) => console.log(...(label === undefined ? [value] : [label, value]));

    /** Use `load`. @param {Engine} engine */
    constructor(engine) {
        this.#engine = engine;
        this.#values = new Values(engine);
        engine.onShow = (value, label) => this.onShow(this.#values.get(value), label ? engine.text(label) : undefined);
        /** @readonly */
        this.version = engine.text(engine.c.rv_version());
    }

    /**
     * Runs a program. The inputs are its variables, or the parameters of the function that it ends in.
     * @param {string} source
     * @param {Inputs} [inputs]
     * @returns {Value}
     */
    run(source, inputs = {}) {
        return this.#apply(this.#engine.c.rv_invoke, source, inputs);
    }

    /**
     * Runs a program, and describes the passes that it took.
     * @param {string} source
     * @param {Inputs} [inputs]
     */
    explain(source, inputs = {}) {
        return /** @type {string} */ (this.#apply(this.#engine.c.rv_explain, source, inputs));
    }

    /**
     * Parses a program once. If it ends in a function, the result takes that one's arguments, and otherwise a record.
     * @param {string} source
     * @returns {Program}
     */
    compile(source) {
        return this.#engine.scope(() => this.#values.program(this.#parse(source)));
    }

    /**
     * Writes a program as a C function that needs no library. Tensors and typed arrays give the dtypes and shapes of
     * its parameters, and other inputs are built in.
     * @param {string} source
     * @param {Inputs} [inputs]
     * @param {string} [name] Of the function, and of the header that the code includes.
     */
    toC(source, inputs = {}, name = 'program') {
        const engine = this.#engine;
        const files = engine.scope(() => this.#values.get(engine.c.js_as_c(
            engine.cx, engine.chars(source, 'a program'), engine.chars(name, 'a name'),
            engine.chars(`${name}.h`, 'a name'), ...this.#inputs(inputs),
        )));
        return /** @type {{code: string, header: string}} */ (files);
    }

    /**
     * Copies a value in once, for many calls.
     * @param {Input} value
     * @returns {Kept}
     */
    keep(value) {
        return this.#engine.scope(() => this.#values.keep(this.#values.put(value)));
    }

    /**
     * Reads an .npy, .csv, .tsv, .txt or .json file.
     * @param {ArrayBuffer | Uint8Array} bytes
     * @param {string} name Its extension gives the format.
     * @param {ReadOptions} [options]
     * @returns {Kept}
     */
    read(bytes, name, options = {}) {
        const format = FORMATS.get(/\.(\w+)$/.exec(name)?.[1].toLowerCase() ?? '');
        if (!format) throw new TypeError(`${name}: only .npy, .csv, .tsv, .txt and .json files can be read`);
        for (const [option, value] of Object.entries(options)) {
            if (!Object.hasOwn(READ_OPTIONS, option)) throw new TypeError(`read has no option called ${option}`);
            const isValid = READ_OPTIONS[/** @type {keyof ReadOptions} */ (option)];
            if (value !== undefined && !isValid(value)) throw new TypeError(`${option} cannot be ${value}`);
        }
        const file = bytes instanceof ArrayBuffer ? new Uint8Array(bytes) : bytes;
        if (file?.[Symbol.toStringTag] !== 'Uint8Array') {
            throw new TypeError('read needs an ArrayBuffer or a Uint8Array');
        }
        const engine = this.#engine;
        return engine.scope(() => this.#values.keep(engine.c.js_read(
            engine.cx, this.#values.put(file), engine.chars(name, 'a name'), format,
            options.encoding ? engine.chars(options.encoding, 'an encoding') : 0, options.separator?.charCodeAt(0) ?? 0,
            choice(options.header), choice(options.decimalComma), choice(options.keepEmptyRows),
            choice(options.keepTotals), options.rowNames ?? false, options.skipLines ?? 0,
        )));
    }

    /** Empties the caches, and counts the bytes that are still in use. The instance's memory itself never shrinks. */
    bytesInUse() {
        return this.#engine.scope(() => this.#engine.c.js_bytes_in_use(this.#engine.cx));
    }

    /** @param {string} source */
    #parse(source) {
        const engine = this.#engine;
        return engine.check(engine.c.rv_compile(engine.cx, engine.chars(source, 'a program')));
    }

    /** @param {Inputs} inputs */
    #inputs(inputs) {
        if (!isRecord(inputs)) throw new TypeError('the inputs must be a plain object, as in {x: [1, 2]}');
        return this.#values.putFields(inputs);
    }

    /**
     * @param {import('./exports.js').Exports['rv_invoke']} call
     * @param {string} source
     * @param {Inputs} inputs
     */
    #apply(call, source, inputs) {
        const engine = this.#engine;
        return engine.scope(() => this.#values.get(call(engine.cx, this.#parse(source), ...this.#inputs(inputs))));
    }
}
