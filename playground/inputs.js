// The files that programs can read, and their list on the page.
import {button, find, make} from './dom.js';

/**
 * @import {ReadOptions} from '../javascript/ravel.js'
 * @import {Content} from './worker.js'
 *
 * @typedef {object} Input
 * @property {number} id
 * @property {string} name
 * @property {File} file
 * @property {boolean} isExample
 * @property {HTMLElement} note It says what the file holds.
 */

const list = find('inputs', HTMLUListElement), reading = find('reading', HTMLFormElement);
const NAME = /^[A-Za-z_]\w*$/;

/** @type {Input[]} */
let inputs = [];
let nextId = 0;
let changed = () => {};

export const all = () => inputs;

/** @param {File} file */
export const isPicture = file => file.type.startsWith('image/');

/** "2024 sales.csv" gives _2024_sales. @param {File} file */
export function nameFor(file) {
    const name = file.name.replace(/\.\w*$/, '').replace(/\W+/g, '_').replace(/^_|_$/g, '') || 'data';
    return NAME.test(name) ? name : `_${name}`;
}

/**
 * It replaces any input of that name.
 * @param {string} name
 * @param {File} file
 */
export function add(name, file, isExample = false) {
    const input = {id: nextId++, name, file, isExample, note: make('p', {class: 'note'})};
    inputs = [...inputs.filter(other => other.name !== name), input];
    list.replaceChildren(...inputs.map(row));
}

/** @param {(input: Input) => boolean} isUnwanted */
export function remove(isUnwanted) {
    inputs = inputs.filter(input => !isUnwanted(input));
    list.replaceChildren(...inputs.map(row));
}

/** @param {Input} input */
function row(input) {
    const name = make('input', {
        value: input.name, 'aria-label': `Name for ${input.file.name}`, spellcheck: 'false', autocapitalize: 'off',
    });
    name.addEventListener('input', () => name.setCustomValidity(''));
    name.addEventListener('change', () => {
        const isTaken = inputs.some(other => other !== input && other.name === name.value);
        if (isTaken) name.setCustomValidity('Another input has this name.');
        if (!NAME.test(name.value)) name.setCustomValidity('Use A to Z, a to z, digits and _, with no digit first.');
        if (!name.reportValidity()) return;
        input.name = name.value;
        changed();
    });
    const discard = () => {
        remove(other => other === input);
        find('add', HTMLButtonElement).focus();
        changed();
    };
    return make('li', {}, name, make('div', {}, input.file.name, input.note),
        button('Remove', discard, {'aria-label': `Remove ${input.file.name}`}));
}

/** @param {() => void} listener */
export function onChange(listener) {
    changed = listener;
    reading.addEventListener('submit', event => event.preventDefault());
    reading.addEventListener('change', () => {
        for (const input of inputs) input.id = nextId++; // so that they are read again
        listener();
    });
}

/**
 * Its pixels, upright.
 * @param {File} file
 * @returns {Promise<Content>}
 */
async function decode(file) {
    const image = make('img', {src: URL.createObjectURL(file)});
    try {
        await image.decode();
    } catch (cause) {
        throw new Error(`${file.name}: this browser cannot decode it as an image`, {cause});
    } finally {
        URL.revokeObjectURL(image.src);
    }
    const {naturalWidth: width, naturalHeight: height} = image;
    const canvas = new OffscreenCanvas(width, height).getContext('2d', {willReadFrequently: true});
    // A canvas that is too large fails in silence, and gives blank pixels.
    canvas?.fillRect(0, 0, 1, 1);
    if (!canvas?.getImageData(0, 0, 1, 1).data[3]) throw new Error(`${file.name}: it is too large for this browser`);
    canvas.clearRect(0, 0, 1, 1);
    canvas.drawImage(image, 0, 0, width, height);
    return {pixels: canvas.getImageData(0, 0, width, height)};
}

/**
 * @param {Input} input
 * @returns {Promise<Content>}
 */
export async function contentOf({file, isExample}) {
    if (isPicture(file)) return decode(file);
    const chosen = [...new FormData(reading)].filter(([, value]) => value !== '' && !isExample);
    /** @type {ReadOptions} */
    const options = Object.fromEntries(chosen.map(
        ([option, value]) => [option, option === 'skipLines' ? Number(value) : JSON.parse(String(value))],
    ));
    return {bytes: await file.arrayBuffer(), fileName: file.name, options};
}
