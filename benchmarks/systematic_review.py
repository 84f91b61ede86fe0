"""Times a simulated study of Upshaw's size: 135 models screened against 8 trials, and 42 pairs validated.

python -m benchmarks.systematic_review
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from engine.analysis.run import run
from engine.core.progress import Progress
from engine.report.chapters import chapters
from tests.support.large_review import large_review


def main():
    with tempfile.TemporaryDirectory() as folder:
        plan = large_review(Path(folder), np.linspace(2300, 6800, 8).astype(int))
        start = time.perf_counter()
        results = run(plan, Progress())
        seconds = time.perf_counter() - start
    options = plan.options
    print(
        f"{len(results.review.pairs):,} pairs screened and {len(results.validations)} validated, with "
        f"{options.imputations} imputations, five variants and {options.resamples:,} resamples"
    )
    print(f"Reading and analysis: {seconds:.1f} s")
    start = time.perf_counter()
    blocks = sum(len(section.blocks) for section in chapters(results)[0].sections)
    print(f"The review's {blocks} paragraphs, tables and figures: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
