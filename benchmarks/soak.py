"""Random clicking and typing in the window, which must neither crash it nor leave anything in its error log.

python -m benchmarks.soak [--runs 20] [--seconds 100] [--first-seed 1]

It needs no display. To use one, set QT_QPA_PLATFORM, as to xcb.
"""

import argparse
import os
import sys

from tests.support.soak import soak


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=100)
    parser.add_argument("--first-seed", type=int, default=1)
    arguments = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    clean = 0
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.runs):
        status, printed, log = soak(seed, arguments.seconds)
        clean += not (status or log)
        print(f"Seed {seed}: status {status}, {printed.strip()}\n{log}".strip(), flush=True)
    print(f"{clean} of {arguments.runs} clean")
    return clean < arguments.runs


if __name__ == "__main__":
    sys.exit(main())
