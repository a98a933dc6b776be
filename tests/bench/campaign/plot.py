"""Coverage over time, as SVG: each arm's median, in a band from its least to its greatest trial."""

import math
from html import escape
from itertools import cycle
from statistics import median

from bench.campaign.trial import Outcome

WIDTH, HEIGHT = 720, 400
LEFT, RIGHT, TOP, BOTTOM = 64, 560, 36, 352
STEPS = 200
COLOURS = ("#555555", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that enclose the range."""
    rough = max(high - low, 1) / 6
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [step * count for count in range(math.floor(low / step), math.floor(high / step) + 2)]


def _text(x: float, y: float, text: str, anchor: str = "middle", colour: str = "black") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(text)}</text>'


def coverage_plot(title: str, seconds: float, arms: dict[str, list[Outcome]]) -> str:
    outcomes = [outcome for trials in arms.values() for outcome in trials]
    levels = _ticks(
        min(outcome.curve[0][1] for outcome in outcomes), max(outcome.edges for outcome in outcomes)
    )
    times = [seconds * step / STEPS for step in range(STEPS + 1)]

    def x_of(when: float) -> float:
        return LEFT + (RIGHT - LEFT) * when / seconds

    def y_of(edges: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * max(edges - levels[0], 0) / (levels[-1] - levels[0])

    def points(values: list[float]) -> list[str]:
        return [f"{x_of(when):.1f},{y_of(edges):.1f}" for when, edges in zip(times, values)]

    parts = [
        _text(LEFT, TOP - 16, f"{title}: edges", "start"),
        _text((LEFT + RIGHT) / 2, HEIGHT - 8, "CPU seconds"),
    ]
    for level in levels:
        parts.append(f'<path d="M{LEFT} {y_of(level):.1f}H{RIGHT}" stroke="#e4e4e4"/>')
        parts.append(_text(LEFT - 8, y_of(level) + 4, f"{level:g}", "end"))
    parts += [_text(x_of(when), BOTTOM + 18, f"{when:g}") for when in _ticks(0, seconds) if when <= seconds]
    for row, ((name, trials), colour) in enumerate(zip(arms.items(), cycle(COLOURS))):
        columns = [[float(trial.edges_at(when)) for trial in trials] for when in times]
        band = points([max(column) for column in columns]) + points([min(column) for column in columns])[::-1]
        line = points([median(column) for column in columns])
        parts.append(f'<polygon points="{" ".join(band)}" fill="{colour}" opacity="0.15"/>')
        parts.append(f'<polyline points="{" ".join(line)}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts.append(_text(RIGHT + 12, TOP + 12 + 20 * row, name, "start", colour))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" font-family="sans-serif" '
        'font-size="13"><rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )
