// The page's side of the worker. Stopping ends the worker, and the next request starts another.

/** @import {Failure, Tasks} from './worker.js' */

export class Runner {
    /** The ids of the inputs that this worker has been given. @type {Set<number>} */
    given = new Set();
    /** @type {Worker | undefined} */
    #worker;
    /** In the order of their requests. @type {((reply: unknown) => void)[]} */
    #waiting = [];
    #script;
    #wasm;

    /**
     * @param {string} script The worker's. From a blob, it is bound by the page's Content Security Policy.
     * @param {Blob} wasm Compressed with gzip.
     */
    constructor(script, wasm) {
        this.#script = URL.createObjectURL(new Blob([script], {type: 'text/javascript'}));
        this.#wasm = wasm;
    }

    /**
     * The promise is never settled if the worker is stopped first.
     * @template {keyof Tasks} Task
     * @param {Task} task
     * @param {Parameters<Tasks[Task]>} args
     * @returns {Promise<ReturnType<Tasks[Task]> | Failure>}
     */
    ask(task, ...args) {
        this.#worker ??= this.#start();
        this.#worker.postMessage({task, args});
        return new Promise(resolve => this.#waiting.push(/** @type {(reply: unknown) => void} */ (resolve)));
    }

    /** It keeps an idle worker, which has the inputs and has warmed up. */
    stop() {
        if (this.#waiting.length > 0) this.#end();
    }

    #end() {
        if (this.#worker) this.#worker.onmessage = this.#worker.onerror = null;
        this.#worker?.terminate();
        this.#worker = undefined;
        this.#waiting = [];
        this.given.clear();
    }

    #start() {
        const worker = new Worker(this.#script);
        /** @param {Partial<Failure>} reply */
        const answer = reply => {
            const resolve = this.#waiting.shift();
            if (reply.isFatal) this.#end();
            resolve?.(reply);
        };
        worker.onmessage = ({data}) => answer(data);
        worker.onerror = ({message}) => answer({error: message || 'the worker could not start', isFatal: true});
        worker.postMessage(this.#wasm);
        return worker;
    }
}
