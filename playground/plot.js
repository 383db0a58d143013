// Runs of numbers as paths in a square of 1,000 by 1,000, with y upward.

/**
 * @typedef {{name: string, length: number, at: (index: number) => number}} Column
 * @typedef {{label: string, place: number}} Tick Its place is from 0 to 1.
 * @typedef {{across: string, xTicks: Tick[], yTicks: Tick[], series: {name: string, path: string}[], areDots: boolean,
 *     note: string}} Plot
 */

const MOST_SERIES = 6, MOST_DOTS = 4000, SIDE = 1000;

/** @param {number} x */
const tickText = x => (Math.abs(x) >= 1e6 || (x && Math.abs(x) < 1e-4) ? x.toExponential() : String(x));

/**
 * An axis that spans their finite numbers, with ticks at round ones.
 * @param {Column[]} columns
 */
function axisFor(columns) {
    let low = Infinity, high = -Infinity;
    for (const {length, at} of columns) {
        for (let i = 0; i < length; i++) {
            const x = at(i);
            if (Number.isFinite(x)) [low, high] = [Math.min(low, x), Math.max(high, x)];
        }
    }
    if (low > high) return undefined;
    // Halves cannot overflow. A range that rounding would swamp is widened.
    const middle = low / 2 + high / 2;
    const size = Math.abs(middle);
    const half = low === high ? Math.max(size / 2 || 1, 1e-300) : Math.max(high / 2 - low / 2, size * 1e-13, 1e-300);
    /** @param {number} x */
    const place = x => 0.5 + (x - middle) / half / 2;

    const unit = 10 ** Math.floor(Math.log10(half / 2.5));
    const step = unit * ([1, 2, 5].find(multiple => multiple * unit >= half / 2.5) ?? 10);
    const nearest = Math.round(middle / step);
    const ticks = [-3, -2, -1, 0, 1, 2, 3].map(k => Number(((nearest + k) * step).toPrecision(15)))
        .filter(x => Math.abs(place(x) - 0.5) < 0.5001)
        .map(x => ({label: tickText(x), place: place(x)}));
    return {ticks, scale: (/** @type {number} */ x) => Math.round(place(x) * SIDE * 10) / 10};
}

/**
 * Of the points at each whole x it keeps the first, the least, the greatest and the last, so no peak is lost.
 * A point that is not finite leaves a gap.
 * @type {(length: number, x: (i: number) => number, y: (i: number) => number) => string}
 */
function linePath(length, x, y) {
    let path = '';
    for (let i = 0, isJoined = false; i < length;) {
        const across = x(i), heights = [];
        let low = Infinity, high = -Infinity, hasGap = false;
        for (const whole = Math.floor(across); i < length && Math.floor(x(i)) === whole; i++) {
            const height = y(i);
            hasGap = !Number.isFinite(height);
            if (hasGap) continue;
            heights[heights.length && 1] = height;
            [low, high] = [Math.min(low, height), Math.max(high, height)];
        }
        if (low <= high) path += `${isJoined ? 'L' : 'M'}${across} ${heights[0]}V${low}V${high}V${heights.at(-1)}`;
        isJoined = !hasGap;
    }
    return path;
}

/** @type {(length: number, x: (i: number) => number, y: (i: number) => number) => string} */
function dotsPath(length, x, y) {
    let path = '';
    for (let i = 0; i < length; i += Math.ceil(length / MOST_DOTS)) {
        if (Number.isFinite(x(i) + y(i))) path += `M${x(i)} ${y(i)}h0`;
    }
    return path;
}

/**
 * Lines if `across` only rises, and otherwise dots.
 * @param {Column[]} columns Of one length.
 * @param {Column} [across] By default, the index.
 * @returns {Plot | undefined}
 */
export function plotOf(columns, across) {
    const shown = columns.slice(0, MOST_SERIES), length = shown[0]?.length ?? 0;
    const {name, at} = across ??= {name: 'index', length, at: i => i};
    const xAxis = axisFor([across]), yAxis = axisFor(shown);
    if (!xAxis || !yAxis || length < 2) return undefined;
    let areDots = false;
    for (let i = 0; i < length && !areDots; i++) areDots = !Number.isFinite(at(i)) || (i > 0 && at(i) <= at(i - 1));

    const draw = areDots ? dotsPath : linePath;
    const series = shown.map(column => ({
        name: column.name, path: draw(length, i => xAxis.scale(at(i)), i => yAxis.scale(column.at(i))),
    }));
    const notes = [
        shown.length < columns.length ? `The first ${shown.length} of ${columns.length} series.` : '',
        areDots && length > MOST_DOTS ? `One point in ${Math.ceil(length / MOST_DOTS)}.` : '',
    ];
    return {across: name, xTicks: xAxis.ticks, yTicks: yAxis.ticks, series, areDots, note: notes.join(' ').trim()};
}
