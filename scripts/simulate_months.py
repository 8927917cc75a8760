"""Take the real daemon, stores and stand-ins through 90 days on a controlled clock, and check the outcome.

The posts are invented. Exits with 1 if a promise was broken.
"""

import argparse
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the `sdml` command does

from simulation.months import simulate, still_growing


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--days", type=int, default=90)
    parser.add_argument("--posts-a-day", type=int, default=20)
    parser.add_argument("--nights-a-model", type=int, default=9, help="1 builds a model every night")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        outcome = simulate(Path(folder), **vars(options))
    print(
        *(f"{count:7,} {name.replace('_', ' ')}" for name, count in sorted(outcome.counts.items())), sep="\n"
    )
    print("\nday  memory MB  state MB  corpus MB  models MB  jobs  flags and labels")
    for day, *sizes, jobs, kept in outcome.sizes:
        print(f"{day:3}{''.join(f'{size / 1e6:11.2f}' for size in sizes)}{jobs:5}{kept:18}")
    faults = outcome.faults + still_growing(outcome.sizes)
    print("", *faults or ["Every promise held."], f"{time.process_time():.0f} s of CPU", sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
