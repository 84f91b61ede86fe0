"""Whether the numbers and the words are right, at default settings, in simulated studies whose truth is known.

python -m benchmarks.known_truth [--runs N] [WORD ...]      the cells whose names hold every WORD
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
import threading
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from engine.core.parallel import WORKER_NAME
from tests.support.known_designs import Design
from tests.support.known_truth import figures_of, run_once

FAULTS = ("doubled", "slope 0.6", "bent")
CELLS = (
    *(Design(outcome) for outcome in ("binary", "followed", "cox", "fine_gray", "cause_specific")),
    *(Design(outcome, "300 patients", terms="weak") for outcome in ("binary", "cox")),
    *(Design(outcome, censoring=how) for how in ("by risk", "day 1825") for outcome in ("followed", "cox")),
    *(Design("binary", studies) for studies in ("2 studies", "8 studies", "40 of 100", "150 of 20", "1,400 of 2")),
    *(Design(outcome, "8 studies", "by study") for outcome in ("followed", "cox", "fine_gray", "cause_specific")),
    *(Design("cox", "8 studies", how) for how in ("by risk", "ends early")),
    *(Design("cox", studies, "by study") for studies in ("4 large, 60 small", "150 of 20")),
    *(
        Design(outcome, terms=terms, missing=True)
        for outcome in ("binary", "cox")
        for terms in ("linear", "squared", "threshold", "interaction")
    ),
    *(Design("binary", studies, terms="squared", missing=True) for studies in ("8 studies", "150 of 20")),
    Design("cox", "3 studies", "by study", "interaction", missing=True),
    *(Design("binary", studies, fault="varies") for studies in ("8 studies", "40 of 100", "4 large, 60 small")),
    Design("binary", "150 of 20", fault="varies"),
    Design("binary", "40 of 100", missing=True, fault="varies"),
    Design("cox", "8 studies", "by study", fault="varies"),
    Design("cox", "4 large, 60 small", fault="varies"),
    *(Design(outcome, fault=fault) for outcome in ("binary", "cox") for fault in FAULTS),
    *(Design("binary", studies, fault=fault) for studies in ("2 studies", "8 studies") for fault in FAULTS),
    *(Design("cox", "3 studies", "by study", fault=fault) for fault in FAULTS),
    *(Design("binary", studies, task="update") for studies in ("one study", "8 studies")),
    Design("binary", "40 of 100", fault="follows case mix", task="update"),
    Design("cox", "3 studies", "by study", task="update"),
    Design("binary", task="eligibility"),
    *(Design("binary", studies, task="subgroups") for studies in ("8 studies", "4 large, 60 small")),
    Design("binary", "40 of 100", fault="follows case mix", task="meta-regression"),
    Design("binary", "3 studies", fault="varies", task="bayesian"),
    *(Design(outcome, "8 studies", fault="follows case mix", task="develop") for outcome in ("binary", "cox")),
    *(Design(outcome, "150 of 20", fault="follows case mix", task="develop") for outcome in ("binary", "cox")),
)
# Of a thousand figures that are all just on target, one would pass this many Monte Carlo errors by chance.
ALLOWANCE = 3


def one_run(design: Design, seed: int):
    threading.current_thread().name = WORKER_NAME  # The other cores have runs of their own.
    with tempfile.TemporaryDirectory() as folder:
        return run_once(design, seed, Path(folder))


def row(design: Design, figures) -> str:
    def worst(kind, key, form, of=None):
        own = [each for each in figures if each.kind == kind and (of is None or of(each.of))]
        if not own:
            return ""
        found = min(own, key=lambda each: key(each.value))
        return f"**{found.value:{form}}**" if any(each.misses(ALLOWANCE) for each in own) else f"{found.value:{form}}"

    cells = (
        worst("bias", lambda value: -abs(value), "+.1%", lambda name: name.endswith("oe")),
        worst("bias", lambda value: -abs(value), "+.3f", lambda name: not name.endswith("oe")),
        worst("covered", float, ".0%"),
        worst("forecast", float, ".0%"),
        worst("adverse", lambda value: -value, ".0%", lambda name: name != "harm"),
        worst("adverse", lambda value: -value, ".0%", lambda name: name == "harm"),
        worst("named", float, ".0%"),
    )
    return f"| {design.name} | {' | '.join(cells).replace('-', '−')} |"


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("words", nargs="*")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--cores", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    print("| Cell | O/E: bias | Slope: bias | Confidence | Prediction | Adverse | Harm | Named |")
    print("|---" * 8 + "|")
    missed = False
    with ProcessPoolExecutor(arguments.cores, multiprocessing.get_context("spawn")) as pool:
        for design in (each for each in CELLS if all(word in each.name for word in arguments.words)):
            figures = figures_of(design, list(pool.map(one_run, [design] * arguments.runs, range(arguments.runs))))
            print(row(design, figures), flush=True)
            for each in (each for each in figures if each.misses(0)):
                verdict = "misses" if each.misses(ALLOWANCE) else "within Monte Carlo error"
                print(
                    f"  {design.name}: {each.kind} {each.of} {each.value:.3f} ± {each.error:.3f}, {verdict}",
                    file=sys.stderr,
                )
                missed |= each.misses(ALLOWANCE)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
