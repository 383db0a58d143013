"""Random valid programs, each checked four ways.

A program is built from its inputs up, and each call in it is also run alone, on finished operands: that is the unfused
evaluation. Each such step must agree with NumPy, on the baseline and on a vector instruction set, and give the same
bits on one and on three threads. The whole program, which Ravel fuses, must then give the last step's dtype and bits,
or fail if any step did.

`python -m programs FIRST COUNT`, in tests/python, runs those seeds and prints each program that goes wrong.
"""

import warnings

import numpy as np

from . import arrangement, elementwise, folds, searches
from .program import Program

RULES = [*elementwise.RULES, *arrangement.RULES, *folds.RULES, *searches.RULES]


def check(seed):
    """Raises AssertionError if anything disagrees. Returns the program, for its statistics."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"), Program(seed, RULES) as program:
        program.build_and_check()
    return program
