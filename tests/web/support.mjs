import {load} from '../../build-wasm/javascript/ravel.js';

export * from '../../build-wasm/javascript/ravel.js';
export const ravel = await load();

/** Seeded numbers from 0 up to 1. */
export function randoms(seed) {
    return () => (seed = seed * 48271 % 2147483647) / 2147483647;
}
