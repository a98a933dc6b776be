"""How far off the estimate of further edges is, on the curves of finished campaign trials.

Each curve is cut at a share of its length, and the edges of the rest are estimated as `status` would.
"""

import argparse
import math
from pathlib import Path
from statistics import median

from bench.campaign.trial import Outcome

GROWTHS = (1.25, 2, 4, 8)  # the whole length over what is known


def estimate(outcome: Outcome, known_s: float, growth: float) -> float:
    """As coordinator/status/outlook.c."""
    return (outcome.edges_at(known_s) - outcome.edges_at(known_s / 2)) * math.log2(growth)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/run estimate", description=__doc__)
    parser.add_argument("--seconds", type=float, required=True, help="the length of those trials")
    parser.add_argument("results", type=Path, nargs="+", help="folders that `campaign --results` filled")
    options = parser.parse_args()
    outcomes = [Outcome.load(path) for folder in options.results for path in folder.glob("*/*/*.json")]
    print("| Going on to | Curves | Median error, as a factor | Within a factor of 3 | Estimated / found |")
    print("| --- | --- | --- | --- | --- |")
    for growth in GROWTHS:
        known_s = options.seconds / growth
        pairs = [(estimate(one, known_s, growth), one.edges - one.edges_at(known_s)) for one in outcomes]
        factors = [(max(pair) + 1) / (min(pair) + 1) for pair in pairs]
        close = sum(factor <= 3 for factor in factors) / len(factors)
        bias = sum(guess for guess, _ in pairs) / sum(found for _, found in pairs)
        print(f"| {growth:g} times as long | {len(pairs)} | {median(factors):.1f} | {close:.0%} "
              f"| {bias:.2f} |")


if __name__ == "__main__":
    main()
