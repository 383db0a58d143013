// A tensor as pixels.

/**
 * @import {Tensor} from '../javascript/ravel.js'
 * @typedef {{pixels: ImageData, note: string}} Picture
 */

const LONGEST_SIDE = 2048;

/** From dark to light, for one channel that is not bytes. */
const RAMP = [[12, 14, 44], [78, 36, 122], [178, 58, 112], [244, 136, 62], [253, 244, 190]];

/** @param {Tensor['data']} data */
function finiteRange(data) {
    let low = Infinity, high = -Infinity;
    for (let i = 0; i < data.length; i++) {
        const x = Number(data[i]);
        if (Number.isFinite(x)) [low, high] = [Math.min(low, x), Math.max(high, x)];
    }
    return low <= high ? [low, high] : [0, 1];
}

/**
 * Bytes are shown as they are, and other numbers are stretched over their range.
 * @param {Tensor} tensor
 * @returns {Picture | undefined}
 */
export function pictureOf({data, shape, dtype}) {
    const [height, width, channels = 1] = shape;
    if (shape.length < 2 || shape.length > 3 || ![1, 3, 4].includes(channels)) return undefined;
    const isStretched = dtype !== 'u8' && dtype !== 'bool';
    const [low, high] = isStretched ? finiteRange(data) : [0, dtype === 'u8' ? 255 : 1];
    /** From 0 to 1, or NaN. Halves cannot overflow. @param {number} index */
    const level = index => Math.min(1, Math.max(0, (Number(data[index]) / 2 - low / 2) / (high / 2 - low / 2 || 1)));

    const step = Math.ceil(Math.max(height, width) / LONGEST_SIDE);
    const pixels = new ImageData(Math.ceil(width / step), Math.ceil(height / step)), out = pixels.data;
    for (let y = 0, to = 0; y < height; y += step) {
        for (let x = 0; x < width; x += step, to += 4) {
            const from = (y * width + x) * channels, along = level(from) * (RAMP.length - 1);
            if (Number.isNaN(along)) continue;
            const stop = Math.min(Math.floor(along), RAMP.length - 2), past = along - stop;
            for (let k = 0; k < 3; k++) {
                out[to + k] = isStretched && channels === 1 ? RAMP[stop][k] * (1 - past) + RAMP[stop + 1][k] * past
                    : 255 * level(from + k % channels);
            }
            out[to + 3] = channels === 4 ? 255 * level(from + 3) : 255;
        }
    }
    const [dark, light] = [low, high].map(bound => Number(bound.toPrecision(4)));
    const notes = [
        isStretched ? `Darkest is ${dark}, and lightest ${light}.` : '',
        step > 1 ? `One row and column in ${step}.` : '',
    ];
    return {pixels, note: notes.join(' ').trim()};
}
