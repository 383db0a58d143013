import sys

from . import check

first, count = map(int, sys.argv[1:])
steps = failing = wrong = 0
for seed in range(first, first + count):
    try:
        program = check(seed)
        steps += program.steps
        failing += program.fails
    except AssertionError as error:
        wrong += 1
        print(error, end="\n\n", flush=True)
print(f"{count} programs of {steps} steps: {failing} rightly failed, and {wrong} went wrong")
sys.exit(wrong > 0)
