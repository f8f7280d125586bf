"""Draws an operator's cases at random, and sums up how it did on them.

Kernels are tuned on the cases of SWEEP_SEED=1. The default seed gives others, which are the ones that the docs report.
"""

import os
import random
import statistics
import sys

from common import table

SEED = int(os.environ.get("SWEEP_SEED", "7"))


def draw(draw_case, count):
    """`count` results of `draw_case`, which takes a random generator. A larger count only adds cases."""
    generator = random.Random(SEED)
    return [draw_case(generator) for _ in range(count)]


def summary(operator, rows, column="of best peer", worst=max):
    """One row with the geometric mean and the worst of a column. The rows themselves go to the standard error."""
    print(table(rows), file=sys.stderr, flush=True)
    worst_row = worst(rows, key=lambda row: row[column])
    return {
        "operator": operator,
        "cases": len(rows),
        "measure": column,
        "geometric mean": statistics.geometric_mean(row[column] for row in rows),
        "worst": worst_row[column],
        "its case": worst_row["case"],
    }
