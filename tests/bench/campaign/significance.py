"""The Mann-Whitney test."""

from collections import Counter
from collections.abc import Sequence


def mann_whitney(first: Sequence[float], second: Sequence[float]) -> float:
    """The exact two-sided p-value, ties included: the share of all ways to split the values into groups of
    these sizes whose rank sum is at least as far from its mean."""
    pooled = sorted([*first, *second])
    doubled_rank = {value: 2 * pooled.index(value) + pooled.count(value) + 1 for value in pooled}
    ways_by_size: list[Counter[int]] = [Counter({0: 1})] + [Counter() for _ in first]
    for value in pooled:
        for size in range(len(first), 0, -1):
            for total, ways in ways_by_size[size - 1].items():
                ways_by_size[size][total + doubled_rank[value]] += ways
    mean = len(first) * (len(pooled) + 1)
    distance = abs(sum(doubled_rank[value] for value in first) - mean)
    splits = ways_by_size[-1]
    return sum(ways for total, ways in splits.items() if abs(total - mean) >= distance) / sum(splits.values())
