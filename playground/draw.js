// The elements for what the worker sends.
import {button, make, makeSvg} from './dom.js';

/**
 * @import {Picture} from './picture.js'
 * @import {Plot} from './plot.js'
 * @import {Grid, Part} from './views.js'
 */

const MOST_CHARACTERS = 200000;

/** @type {(name: string, content: Node) => HTMLElement} */
const scroller = (name, content) =>
    make('div', {class: 'scroller', tabindex: '0', role: 'group', 'aria-label': name}, content);

/** @type {(note: string, ...content: Node[]) => HTMLElement} */
const figure = (note, ...content) => make('figure', {}, ...content, note && make('figcaption', {class: 'note'}, note));

/** @type {(grid: Grid, name: string) => HTMLElement} */
function drawGrid({head, isText, rows, note}, name) {
    /** @param {number} j */
    const aligned = j => ({class: isText[j] ? 'text' : ''});
    const heads = head.map((text, j) => make('th', {scope: 'col', ...aligned(j)}, text));
    const lines = rows.map(({label, cells}) => make('tr', {}, make('th', {scope: 'row'}, label),
        ...cells.map((text, j) => make('td', aligned(j), text))));
    const top = make('thead', {}, make('tr', {}, make('th', {'aria-label': 'index'}), ...heads));
    return figure(note, scroller(name, make('table', {}, top, make('tbody', {}, ...lines))));
}

/** @type {(picture: Picture, name: string) => HTMLElement} */
function drawPicture({pixels, note}, name) {
    const {width, height} = pixels;
    const canvas = make('canvas', {role: 'img', 'aria-label': `Picture of ${name}`});
    Object.assign(canvas, {width, height});
    canvas.classList.toggle('small', Math.max(width, height) <= 256);
    canvas.style.setProperty('--aspect', `${width / height}`);
    canvas.getContext('2d')?.putImageData(pixels, 0, 0);
    return figure(note, canvas);
}

/**
 * The paths stretch to fit, so the labels are not a part of the drawing.
 * @type {(plot: Plot, name: string) => HTMLElement}
 */
function drawPlot({across, xTicks, yTicks, series, areDots, note}, name) {
    const svg = makeSvg('svg', {viewBox: '0 -1000 1000 1000', preserveAspectRatio: 'none'});
    const area = make('div', {class: 'plot', role: 'img', 'aria-label': `Plot of ${name}`}, svg);
    const legend = make('div', {class: 'legend note'});
    const rules = [
        ...xTicks.map(({place}) => `M${1000 * place} 0V1000`),
        ...yTicks.map(({place}) => `M0 ${1000 * place}H1000`),
    ];
    svg.append(makeSvg('path', {class: 'rules', d: rules.join(''), transform: 'scale(1 -1)'}));
    for (const [ticks, axis, side] of /** @type {const} */ ([[xTicks, 'x', 'left'], [yTicks, 'y', 'bottom']])) {
        for (const {label, place} of ticks) {
            area.appendChild(make('span', {class: axis}, label)).style[side] = `${100 * place}%`;
        }
    }
    series.forEach(({name: text, path}, i) => {
        const line = makeSvg('path', {class: areDots ? 'dots' : '', d: path, transform: 'scale(1 -1)'});
        svg.append(line);
        const key = legend.appendChild(make('span', {class: 'key'}, text));
        for (const {style} of [line, key]) style.setProperty('--series', `var(--series-${i})`);
    });
    legend.append(make('span', {}, `against ${across}`));
    return figure(note, area, legend);
}

/** @param {Part} part */
export function drawPart({label, summary, views: {atom, grid, picture, plot}, first}) {
    const name = `${label} ${summary}`.trim();
    const offered = [
        atom !== undefined && {key: 'atom', title: '', draw: () => make('pre', {class: 'wrapped atom'}, atom)},
        grid && {key: 'grid', title: 'Grid', draw: () => drawGrid(grid, name)},
        picture && {key: 'picture', title: 'Picture', draw: () => drawPicture(picture, name)},
        plot && {key: 'plot', title: 'Plot', draw: () => drawPlot(plot, name)},
    ].filter(view => !!view);
    const content = make('div'), buttons = offered.map(({key, title}) => button(title, () => choose(key)));
    /** @param {string} chosen */
    function choose(chosen) {
        offered.forEach(({key, draw}, i) => {
            buttons[i].setAttribute('aria-pressed', `${key === chosen}`);
            if (key === chosen) content.replaceChildren(draw());
        });
    }
    choose(first);
    const heading = make('h3', {}, label && `${label} `, make('span', {}, summary));
    const views = make('div', {class: 'switch', role: 'group', 'aria-label': `View of ${name}`}, ...buttons);
    return make('div', {class: 'part'}, make('div', {class: 'bar'}, heading, offered.length > 1 ? views : ''),
        content);
}

/** @param {string} text */
const abridged = text => (text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)}\n…` : text);

/** @param {string} plan */
export function drawPlan(plan) {
    const lines = make('pre', {class: 'wrapped plan'});
    for (const line of abridged(plan).split('\n')) {
        lines.append(make('span', {class: line.startsWith(' ') ? 'detail' : ''}, line.trimStart()));
    }
    return lines;
}

/** @param {string} text */
export const drawNote = text => make('p', {class: 'note'}, text);

/** The address of each file's latest text. @type {Map<string, string>} */
const downloads = new Map();

/** @type {(name: string, text: string) => HTMLElement} */
export function drawFile(name, text) {
    URL.revokeObjectURL(downloads.get(name) ?? '');
    const href = URL.createObjectURL(new Blob([text], {type: 'text/plain'}));
    downloads.set(name, href);
    const link = make('a', {class: 'download', href, download: name, 'aria-label': `Save ${name}`}, 'Save');
    return make('div', {class: 'part'}, make('div', {class: 'bar'}, make('h3', {}, name), link),
        scroller(name, make('pre', {}, abridged(text))));
}

/**
 * A message's first line says what is wrong, and the rest where.
 * @type {(message: string, ...actions: HTMLElement[]) => HTMLElement}
 */
export function drawError(message, ...actions) {
    const [what, ...where] = message.split('\n');
    return make('div', {class: 'error', role: 'alert'}, make('p', {}, what),
        where.length > 0 ? make('pre', {tabindex: '0'}, where.join('\n')) : '', ...actions);
}
