// The program's text, and the mark at an error's place.
import {find, make} from './dom.js';

const source = find('source', HTMLTextAreaElement), lines = find('lines', HTMLDivElement);

/** @typedef {{line: number, column: number}} Place As a RavelError has it. */

export const text = () => source.value;

/** @param {string} program */
export function setText(program) {
    source.value = program;
    clearMark();
}

export function clearMark() {
    const copy = document.createDocumentFragment();
    for (const line of source.value.split('\n')) copy.append(make('div', {}, line));
    lines.replaceChildren(copy);
    source.removeAttribute('aria-invalid');
}

/**
 * The place's line in three parts, with the word or sign that starts there in the middle.
 * @param {Place} place
 */
function split({line, column}) {
    const characters = [...source.value.split('\n')[line - 1] ?? ''], rest = characters.slice(column - 1).join('');
    const word = /^(\w+|.?)/u.exec(rest)?.[0] ?? '';
    return [characters.slice(0, column - 1).join(''), word, rest.slice(word.length)];
}

/** @param {Place} place */
export function mark(place) {
    const [before, word, after] = split(place);
    lines.children[place.line - 1]?.replaceWith(make('div', {class: 'faulty'}, before, make('mark', {}, word), after));
    source.setAttribute('aria-invalid', 'true');
}

/** @param {Place} place */
export function select(place) {
    const [before, word] = split(place), above = source.value.split('\n').slice(0, place.line - 1);
    const start = above.reduce((count, line) => count + line.length + 1, before.length);
    source.focus();
    source.setSelectionRange(start, start + word.length);
}

/** @param {() => void} listener */
export function onEdit(listener) {
    source.addEventListener('input', () => {
        clearMark();
        listener();
    });
}
