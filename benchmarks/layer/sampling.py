"""Forces `marginals` to sample small random programs, and measures its misses in stated standard errors."""

import sys

import numpy as np

from mlnparse import LimitError, Program
from mlnparse.inference.marginals.exact import plan
from tests.enumerator import random_case


def main(first: int = 1000, programs: int = 400) -> None:
    misses, refused, limit = [], 0, plan.MAX_STATES
    for seed in range(first, first + programs):
        if (case := random_case(seed)).totals.max() == -np.inf:
            continue
        program, names = Program.from_text(case.source), list(case.hidden)
        plan.MAX_STATES = limit
        exact, plan.MAX_STATES = program.marginals(case.evidence), 0
        try:
            found = program.marginals(case.evidence, samples=1_000)
        except LimitError:
            refused += 1
            continue
        for name in names:
            errors = {args: error for args, error in found.errors(name).items() if error}
            misses += [
                (abs(found[name][args] - exact[name][args]) / error, seed) for args, error in errors.items()
            ]
    sizes = np.array(misses)[:, 0]
    print(f"{len(sizes)} atoms of {len({seed for _, seed in misses})} programs; {refused} more were refused")
    print(f"within 1, 2 and 3 errors: {[round(float(np.mean(sizes < n)), 3) for n in (1, 2, 3)]}")
    print("the worst miss is {:.1f} errors, at seed {}".format(*max(misses)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
