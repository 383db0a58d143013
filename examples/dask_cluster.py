"""Ravel beyond one process: Dask cuts the arrays into blocks, and Ravel does each block's work on a worker.

Compiled functions and arrays pickle, so nothing else is needed. Run it with: pip install "dask[array]" distributed
"""

from typing import Any

import numpy as np
import ravel
from dask import array as da
from distributed import Client, LocalCluster

SQUASH = ravel.compile("x => sigmoid(x * 4 - 2)")


def squash(block: Any) -> Any:
    return np.asarray(SQUASH(block))


def zero_masked(block: Any, mask: Any) -> Any:
    return np.asarray(ravel.boolean_mask_update(block, mask, 0))


def min_plus(rows: Any, columns: Any) -> Any:
    return np.asarray(ravel.inner(rows, columns, ravel.min, ravel.add))


def main() -> None:
    costs = np.random.default_rng(0).random((600, 600), dtype=np.float32)
    # One thread for Dask in each worker: Ravel has its own.
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster):
        blocks = da.from_array(costs, chunks=200)
        meta = np.empty((0, 0), np.float32)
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
        }
        for name, (distributed, single) in jobs.items():
            np.testing.assert_array_equal(distributed.compute(), single, strict=True)
            print(f"{name}: two workers match one process")


if __name__ == "__main__":
    main()
