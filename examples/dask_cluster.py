"""Ravel beyond one process: Dask cuts the arrays into blocks, and Ravel does each block's work on a worker.

Compiled functions and arrays pickle, so nothing else is needed. Run it with: pip install "dask[array]" distributed
"""

from typing import Any

import numpy as np
import ravel
from dask import array as da
from distributed import Client, LocalCluster

KEYS = 100
SQUASH = ravel.compile("x => sigmoid(x * 4 - 2)")


def squash(block: Any) -> Any:
    return np.asarray(SQUASH(block))


def zero_masked(block: Any, mask: Any) -> Any:
    return np.asarray(ravel.boolean_mask_update(block, mask, 0))


def min_plus(rows: Any, columns: Any) -> Any:
    return np.asarray(ravel.inner(rows, columns, ravel.min, ravel.add))


def sum_by_key(keys: Any, values: Any) -> Any:
    """One partition's sums, as a row. Adding the partitions' rows gives those of the whole."""
    return np.asarray(ravel.scatter(np.zeros(KEYS, np.int64), keys, values, ravel.add))[np.newaxis]


def main() -> None:
    costs = np.random.default_rng(0).random((600, 600), dtype=np.float32)
    keys, amounts = np.random.default_rng(1).integers(0, KEYS, (2, 100_000))
    # One thread for Dask in each worker: Ravel has its own.
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster):
        blocks = da.from_array(costs, chunks=200)
        meta = np.empty((0, 0), np.float32)
        partitions = [da.from_array(column, chunks=25_000) for column in (keys, amounts)]
        partial_sums = da.map_blocks(sum_by_key, *partitions, new_axis=1, chunks=(1, KEYS), dtype=np.int64)
        jobs = {
            "compiled function": (blocks.map_blocks(squash, meta=meta), squash(costs)),
            "mask update": (
                da.map_blocks(zero_masked, blocks, blocks > 0.5, meta=meta),
                zero_masked(costs, costs > 0.5),
            ),
            "min-plus product": (
                da.blockwise(min_plus, "ik", blocks, "ij", blocks, "jk", concatenate=True, meta=meta),
                min_plus(costs, costs),
            ),
            "grouped sum": (partial_sums.sum(axis=0), sum_by_key(keys, amounts)[0]),
        }
        for name, (distributed, single) in jobs.items():
            np.testing.assert_array_equal(distributed.compute(), single, strict=True)
            print(f"{name}: two workers match one process")


if __name__ == "__main__":
    main()
