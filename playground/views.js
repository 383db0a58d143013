// A value of any size, cut down to what the page can draw: grids, pictures and plots.
import {Tensor, namesOf} from '../javascript/ravel.js';
import {isComplex} from '../javascript/tensor.js';
import {pictureOf} from './picture.js';
import {plotOf} from './plot.js';

/**
 * @import {Value} from '../javascript/ravel.js'
 * @import {Picture} from './picture.js'
 * @import {Column, Plot} from './plot.js'
 *
 * @typedef {{head: string[], isText: boolean[], rows: {label: string, cells: string[]}[], note: string}} Grid
 * @typedef {{atom?: string, grid?: Grid, picture?: Picture, plot?: Plot}} Views
 * @typedef {{label: string, summary: string, views: Views, first: keyof Views}} Part
 */

const MOST = {rows: 100, columns: 32, fields: 16, characters: 80, atom: 20000};

/** @param {number} count */
const counted = count => count.toLocaleString('en');

/** @type {(text: string, most: number) => string} */
const clipped = (text, most) => (text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text);

/**
 * @param {Value} value
 * @returns {value is Record<string, Value>}
 */
const isRecord = value =>
    typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Tensor);

/** @type {(record: Record<string, Value>) => [string, Value][]} */
const fieldsOf = record => namesOf(record).map(name => [name, record[name]]);

/** Or NaN, if it is neither a vector nor a list. @param {Value} value */
function columnLength(value) {
    if (value instanceof Tensor) return value.shape.length === 1 ? value.shape[0] : NaN;
    return Array.isArray(value) ? value.length : NaN;
}

/** Or NaN, if it is not a record of columns of one length. @param {Value} value */
function tableHeight(value) {
    const lengths = isRecord(value) ? Object.values(value).map(columnLength) : [];
    return lengths.length > 0 && lengths.every(length => length === lengths[0]) ? lengths[0] : NaN;
}

/** @param {Value} value */
export function summaryOf(value) {
    if (value instanceof Tensor) return `${value.dtype} [${value.shape.join(', ')}]`;
    if (Array.isArray(value)) return `list of ${counted(value.length)}`;
    if (!isRecord(value)) return value === null ? 'null' : typeof value === 'bigint' ? 'number' : typeof value;
    const names = clipped(namesOf(value).join(', '), MOST.characters), height = tableHeight(value);
    return height >= 0 ? `table of ${counted(height)} × {${names}}` : `record {${names}}`;
}

/** A fraction has up to 7 digits. @param {number | bigint} number */
function numberText(number) {
    if (Object.is(number, -0)) return '-0';
    if (typeof number === 'bigint' || Number.isSafeInteger(number)) return String(number);
    return String(Number(number.toPrecision(7)));
}

/** @type {(tensor: Tensor, index: number) => string} */
function elementText({data, dtype}, index) {
    if (dtype === 'bool') return String(data[index] !== 0);
    if (!isComplex(dtype)) return numberText(data[index]);
    const imaginary = numberText(data[2 * index + 1]);
    return `${numberText(data[2 * index])}${imaginary.startsWith('-') ? '' : '+'}${imaginary}i`;
}

/**
 * Writes items only until there is no more room.
 * @type {(count: number, room: number, item: (index: number, room: number) => string) => string}
 */
function joined(count, room, item) {
    let text = '';
    for (let i = 0; i < count && text.length <= room; i++) text += (i ? ', ' : '') + item(i, room - text.length);
    return text;
}

/** @type {(value: Value, room: number) => string} */
function lineOf(value, room) {
    if (typeof value === 'number') return numberText(value);
    if (typeof value === 'string') return JSON.stringify(value.slice(0, room + 1));
    if (typeof value === 'function') return 'function';
    if (Array.isArray(value)) return `[${joined(value.length, room, (i, left) => lineOf(value[i], left))}]`;
    if (isRecord(value)) {
        const names = namesOf(value);
        return `{${joined(names.length, room, (i, left) => `${names[i]}: ${lineOf(value[names[i]], left)}`)}}`;
    }
    if (!(value instanceof Tensor)) return String(value);
    if (value.shape.length === 0) return elementText(value, 0);
    return value.shape.length > 1 ? summaryOf(value) : `[${joined(value.shape[0], room, i => elementText(value, i))}]`;
}

/** @type {(column: Value, row: number) => string} */
function cellText(column, row) {
    if (column instanceof Tensor) return elementText(column, row);
    const item = /** @type {Value[]} */ (column)[row];
    return clipped(typeof item === 'string' ? item : lineOf(item, MOST.characters), MOST.characters);
}

/**
 * @param {number} height
 * @param {number} width
 * @param {{head(j: number): string, isText?(j: number): boolean, label?(i: number): string,
 *     cell(i: number, j: number): string}} parts
 * @returns {Grid}
 */
function gridOf(height, width, {head, isText = () => false, label = String, cell}) {
    const columns = Array.from({length: Math.min(width, MOST.columns)}, (_, j) => j);
    const rows = Array.from({length: Math.min(height, MOST.rows)},
        (_, i) => ({label: label(i), cells: columns.map(j => cell(i, j))}));
    const cuts = [
        ...rows.length < height ? [`${rows.length} of ${counted(height)} rows`] : [],
        ...columns.length < width ? [`${columns.length} of ${counted(width)} columns`] : [],
    ];
    const note = cuts.length > 0 ? `The first ${cuts.join(' and ')}.` : '';
    return {head: columns.map(j => clipped(head(j), MOST.characters)), isText: columns.map(isText), rows, note};
}

/**
 * The last axis goes across, unless it is the only one.
 * @param {Tensor} tensor
 */
function tensorGrid(tensor) {
    const isVector = tensor.shape.length === 1, [width] = isVector ? [1] : tensor.shape.slice(-1);
    const leading = isVector ? tensor.shape : tensor.shape.slice(0, -1);
    /** @param {number} axis */
    const sizeFrom = axis => leading.slice(axis).reduce((a, b) => a * b, 1);
    return gridOf(sizeFrom(0), width, {
        head: j => (isVector ? 'value' : String(j)),
        label: i => leading.map((size, axis) => Math.floor(i / sizeFrom(axis + 1)) % size).join(', '),
        cell: (i, j) => elementText(tensor, i * width + j),
    });
}

/**
 * @param {[string, Value][]} columns
 * @param {number} height
 */
const tableGrid = (columns, height) => gridOf(height, columns.length, {
    head: j => columns[j][0],
    isText: j => Array.isArray(columns[j][1]),
    cell: (i, j) => cellText(columns[j][1], i),
});

/** @type {(name: string, tensor: Tensor, length: number, first?: number, step?: number) => Column} */
const run = (name, {data}, length, first = 0, step = 1) => ({name, length, at: i => Number(data[first + i * step])});

/**
 * A matrix is plotted along its longer axis.
 * @param {Tensor} tensor
 */
function tensorPlot(tensor) {
    const [height, width] = tensor.shape;
    if (tensor.shape.length === 1) return plotOf([run('value', tensor, height)]);
    if (tensor.shape.length > 2 || Math.min(height, width) > MOST.columns) return undefined;
    return plotOf(width <= height
        ? Array.from({length: width}, (_, j) => run(`column ${j}`, tensor, height, j, width))
        : Array.from({length: height}, (_, i) => run(`row ${i}`, tensor, width, i * width)));
}

/**
 * Of several numeric columns, the first goes across.
 * @param {[string, Value][]} columns
 */
function tablePlot(columns) {
    const runs = columns.flatMap(([name, column]) => (column instanceof Tensor && !isComplex(column.dtype)
        ? [run(clipped(name, MOST.characters), column, column.shape[0])] : []));
    return runs.length > 1 ? plotOf(runs.slice(1), runs[0]) : plotOf(runs);
}

/**
 * @param {Value} value
 * @returns {Pick<Part, 'views' | 'first'>}
 */
function viewsOf(value) {
    const LONG = 32, height = tableHeight(value);
    if (isRecord(value) && height >= 0) {
        const columns = fieldsOf(value), plot = tablePlot(columns);
        const isSeries = plot && height > LONG && columns.every(([, column]) => column instanceof Tensor);
        return {views: {grid: tableGrid(columns, height), plot}, first: isSeries ? 'plot' : 'grid'};
    }
    if (Array.isArray(value) && value.length > 0) {
        return {views: {grid: tableGrid([['item', value]], value.length)}, first: 'grid'};
    }
    if (!(value instanceof Tensor) || value.shape.length === 0 || value.data.length === 0) {
        const text = typeof value === 'string' ? value : lineOf(value, MOST.atom);
        return {views: {atom: clipped(text, MOST.atom)}, first: 'atom'};
    }
    const grid = tensorGrid(value);
    if (isComplex(value.dtype)) return {views: {grid}, first: 'grid'};
    const picture = pictureOf(value), plot = tensorPlot(value);
    const isPicture = picture && Math.min(value.shape[0], value.shape[1]) >= 8 && value.data.length > 200;
    const isSeries = plot && Math.max(...value.shape) > LONG;
    return {views: {grid, picture, plot}, first: isPicture ? 'picture' : isSeries ? 'plot' : 'grid'};
}

/**
 * A record has a part for each field, unless it is a table or has very many.
 * @param {Value} value
 * @param {string} label
 * @returns {Part[]}
 */
export function partsOf(value, label) {
    /** @type {(label: string, value: Value) => Part} */
    const part = (name, field) =>
        ({label: clipped(name, MOST.characters), summary: summaryOf(field), ...viewsOf(field)});
    const fields = isRecord(value) && !(tableHeight(value) >= 0) ? fieldsOf(value) : [];
    if (fields.length === 0) return [part(label, value)];
    if (fields.length <= MOST.fields) {
        return fields.map(([name, field]) => part(label ? `${label}.${name}` : name, field));
    }
    const names = fields.map(([name]) => name), values = fields.map(([, field]) => field);
    const grid = tableGrid([['name', names], ['value', values]], fields.length);
    return [{label, summary: summaryOf(value), views: {grid}, first: 'grid'}];
}
