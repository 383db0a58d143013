// The page's controls, and the order in which a run's work is done.
import {button, find, make} from './dom.js';
import {drawError, drawFile, drawNote, drawPart, drawPlan} from './draw.js';
import * as editor from './editor.js';
import * as inputs from './inputs.js';
import {Runner} from './runner.js';

/**
 * @import {Failure, Job} from './worker.js'
 * @typedef {{name: string, fileName: string, type: string, base64: string}} ExampleInput
 * @typedef {{title: string, source: string, inputs: ExampleInput[]}} Example
 * @typedef {typeof TABS[number]} Tab
 * @typedef {{source: string, filled: Set<Tab>, isBusy: boolean, hasResult?: boolean}} Run
 */

/** @type {{worker: string, wasm: string, examples: Example[]}} */
const assets = JSON.parse(find('assets', HTMLScriptElement).text);
/** @param {string} base64 */
const bytesOf = base64 => Uint8Array.from(atob(base64), character => character.charCodeAt(0));

const TABS = /** @type {const} */ (['result', 'plan', 'c']);
const ABOUT_C = 'Each picture or array among the inputs is a parameter. Whatever depends on none of them is computed '
    + 'now, and written as a table of numbers.';
const NO_C = 'This program runs, but cannot be written as C that needs no library. The ravel command can write C that '
    + 'links to Ravel.';
const runner = new Runner(assets.worker, new Blob([bytesOf(assets.wasm)]));
const status = find('status', HTMLParagraphElement), stopButton = find('stop', HTMLButtonElement);
const runButton = find('run', HTMLButtonElement), examples = find('examples', HTMLSelectElement);
const picker = find('picker', HTMLInputElement);

/** @type {Tab} */
let tab = 'result';
/** The latest run, unless it was stopped. Work for any other is dropped. @type {Run | undefined} */
let current;
/** The program as the user last edited it, with the inputs that it had from an example. @type {Example} */
let own = {title: '', source: '', inputs: []};
/** Why an input could not be read, by its id. @type {Map<number, string>} */
const unreadable = new Map();

// Running.

/** @type {(run: Run, isBusy: boolean) => void} */
function setBusy(run, isBusy) {
    run.isBusy = isBusy;
    if (!isBusy && document.activeElement === stopButton) runButton.focus();
    stopButton.disabled = !isBusy;
    find('output', HTMLElement).setAttribute('aria-busy', `${isBusy}`);
}

/**
 * Gives the worker the inputs that it lacks, and has it forget those that are gone.
 * @param {Run} run
 */
async function giveInputs(run) {
    for (const id of runner.given) {
        if (inputs.all().some(input => input.id === id)) continue;
        runner.given.delete(id);
        await runner.ask('remove', id);
    }
    for (const input of inputs.all()) {
        const {id, note} = input;
        if (runner.given.has(id) || unreadable.has(id)) continue;
        const content = await inputs.contentOf(input).catch(error => ({error: String(error.message)}));
        if (run !== current) return;
        const reply = 'error' in content ? content : await runner.ask('add', id, content);
        note.textContent = 'error' in reply ? reply.error : reply.summary;
        note.classList.toggle('failed', 'error' in reply);
        if ('error' in reply) unreadable.set(id, reply.error);
        else runner.given.add(id);
        if ('isFatal' in reply && reply.isFatal) return giveInputs(run);
    }
}

/** @type {(failure: Failure, run: Run, isMarked: boolean) => HTMLElement[]} */
function drawFailure({error, line, column, shown = []}, run, isMarked) {
    const place = line && column ? {line, column} : undefined;
    if (place && isMarked && editor.text() === run.source) editor.mark(place);
    const actions = place ? [button(`Go to line ${line}, column ${column}`, () => editor.select(place))] : [];
    return [drawError(error, ...actions), ...isMarked ? shown.map(drawPart) : []];
}

/** @param {number} time In milliseconds. A browser's clock may tick only once in each. */
function timeText(time) {
    if (time >= 1000) return `${(time / 1000).toFixed(2)} s`;
    return time < 0.1 ? 'under 1 ms' : `${time.toFixed(time < 10 ? 1 : 0)} ms`;
}

/** @type {(run: Run, which: Tab) => Promise<HTMLElement[]>} */
async function contentFor(run, which) {
    // Only the inputs that it names, since a function takes no others.
    const words = new Set(run.source.match(/\w+/g)), named = inputs.all().filter(({name}) => words.has(name));
    const error = named.map(({id}) => unreadable.get(id)).find(Boolean);
    /** @type {Job} */
    const job = {source: run.source, ids: named.map(({name, id}) => [name, id])};
    const reply = error ? {error} : await runner.ask(which, job);

    if ('milliseconds' in reply) status.textContent = `Ran in ${timeText(reply.milliseconds)}`;
    else if (which === 'result') status.textContent = 'Failed';
    if (which === 'result') run.hasResult = 'parts' in reply;
    if ('error' in reply) {
        const note = which === 'c' && run.hasResult ? [drawNote(NO_C)] : [];
        return [...note, ...drawFailure(reply, run, which === 'result')];
    }
    if ('parts' in reply) return reply.parts.map(drawPart);
    if ('plan' in reply) return [drawPlan(reply.plan)];
    return [drawNote(ABOUT_C), drawFile('program.h', reply.header), drawFile('program.c', reply.code)];
}

/**
 * Fills the result's tab, and then the one that is open. The plan and the C each run the program again, so they wait
 * until they are asked for.
 * @param {Run} run
 */
async function fillTabs(run) {
    setBusy(run, true);
    for (let next; (next = /** @type {Tab[]} */ (['result', tab]).find(which => !run.filled.has(which)));) {
        await giveInputs(run);
        if (run !== current) return;
        find(next, HTMLDivElement).replaceChildren(...await contentFor(run, next));
        run.filled.add(next);
    }
    setBusy(run, false);
}

function start() {
    runner.stop();
    editor.clearMark();
    status.textContent = 'Running…';
    for (const other of TABS) if (other !== 'result' && other !== tab) find(other, HTMLDivElement).replaceChildren();
    current = {source: editor.text(), filled: new Set(), isBusy: false};
    fillTabs(current);
}

function stop() {
    if (!current?.isBusy) return;
    runner.stop();
    status.textContent = 'Stopped';
    for (const which of TABS) {
        if (current.filled.has(which)) continue;
        find(which, HTMLDivElement).replaceChildren(drawNote('The run was stopped.'));
    }
    setBusy(current, false);
    current = undefined;
}

runButton.addEventListener('click', start);
stopButton.addEventListener('click', stop);
inputs.onChange(start);
addEventListener('keydown', event => {
    if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    start();
});

// Tabs.

/** @param {Tab} chosen */
function open(chosen) {
    tab = chosen;
    for (const which of TABS) {
        const handle = find(`${which}-tab`, HTMLButtonElement);
        handle.setAttribute('aria-selected', `${which === tab}`);
        handle.tabIndex = which === tab ? 0 : -1;
        find(which, HTMLDivElement).hidden = which !== tab;
        if (which === tab) handle.focus();
    }
    if (current && !current.isBusy) fillTabs(current);
}

TABS.forEach((which, i) => {
    const handle = find(`${which}-tab`, HTMLButtonElement);
    handle.addEventListener('click', () => open(which));
    handle.addEventListener('keydown', event => {
        const to = {ArrowLeft: i - 1, ArrowRight: i + 1, Home: 0, End: -1}[event.key];
        if (to === undefined) return;
        event.preventDefault();
        open(TABS[(to + TABS.length) % TABS.length]);
    });
});

// Examples and files.

const chosenProgram = () => assets.examples[examples.selectedIndex - 1] ?? own;

function makeProgramOwn() {
    own = {...chosenProgram(), source: editor.text()};
    examples.options[0].disabled = false;
    examples.selectedIndex = 0;
}

/** The user's own files stay, and take the place of an example's that has the same name. */
function showChosenProgram() {
    inputs.remove(input => input.isExample);
    for (const {name, fileName, type, base64} of chosenProgram().inputs) {
        if (inputs.all().some(input => input.name === name)) continue;
        inputs.add(name, new File([bytesOf(base64)], fileName, {type}), true);
    }
    editor.setText(chosenProgram().source);
    start();
}

/**
 * A picture takes the place of an example's. Any other file is shown, unless that would replace the user's program.
 * @param {Iterable<File>} files
 */
function addFiles(files) {
    for (const file of files) {
        const examplePicture = inputs.all().find(input => input.isExample && inputs.isPicture(input.file));
        const name = examplePicture && inputs.isPicture(file) ? examplePicture.name : inputs.nameFor(file);
        inputs.add(name, file);
        if (editor.text().match(/\w+/g)?.includes(name) || own.source.trim()) continue;
        inputs.remove(input => input.isExample);
        editor.setText(name);
        makeProgramOwn();
        own.inputs = [];
    }
    start();
}

editor.onEdit(makeProgramOwn);
examples.addEventListener('change', showChosenProgram);
find('add', HTMLButtonElement).addEventListener('click', () => picker.click());
picker.addEventListener('change', () => {
    addFiles([...picker.files ?? []]);
    picker.value = '';
});

for (const type of /** @type {const} */ (['dragover', 'dragleave', 'drop'])) {
    addEventListener(type, event => {
        if (!event.dataTransfer?.types.includes('Files')) return;
        event.preventDefault();
        document.body.classList.toggle('dragging', type === 'dragover');
        if (type === 'drop') addFiles(event.dataTransfer.files);
    });
}

examples.append(...assets.examples.map(({title}) => make('option', {}, title)));
examples.selectedIndex = 1;
showChosenProgram();
