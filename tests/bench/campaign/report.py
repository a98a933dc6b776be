"""Turns finished trials into a Markdown report, with a plot for each case."""

import math
from collections import defaultdict
from statistics import geometric_mean, median

from bench.campaign.plan import BASELINE, Settings, Trial
from bench.campaign.plot import coverage_plot
from bench.campaign.significance import mann_whitney
from bench.campaign.trial import Outcome

Arms = dict[str, list[Outcome]]


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def _edges(trials: list[Outcome]) -> list[int]:
    return [trial.edges for trial in trials]


def _ratio(arms: Arms, name: str) -> float:
    return median(_edges(arms[name])) / median(_edges(arms[BASELINE]))


def _coverage_row(case: str, arms: Arms, name: str) -> list[str]:
    edges = _edges(arms[name])
    row = [
        case,
        name,
        str(len(edges)),
        f"{median(edges):g}",
        f"{min(edges)} to {max(edges)}",
        f"{median(trial.executions for trial in arms[name]):,.0f}",
    ]
    if name == BASELINE or BASELINE not in arms:
        return row + ["", "", ""]
    baseline = _edges(arms[BASELINE])
    catch_up = median(trial.seconds_to(median(baseline)) for trial in arms[name])
    return row + [
        f"{_ratio(arms, name):.3f}",
        f"{mann_whitney(edges, baseline):.3f}",
        "not reached" if math.isinf(catch_up) else f"{catch_up:.1f} s",
    ]


def _means(cases: dict[str, Arms]) -> str:
    ratios = defaultdict(list)
    for arms in cases.values():
        for name in arms:
            if name != BASELINE and BASELINE in arms:
                ratios[name].append(_ratio(arms, name))
    return _table(
        ["Arm", "Cases", "Geometric mean of the ratios"],
        [[name, str(len(values)), f"{geometric_mean(values):.3f}"] for name, values in ratios.items()],
    )


def _mutator_row(case: str, name: str, trials: list[Outcome]) -> list[str]:
    def total(key: str) -> int:
        return sum(count for trial in trials if isinstance(count := trial.mutator.get(key), int))

    def share(part: int, whole: int) -> str:
        return f"{part / whole:.0%}" if whole else ""

    return [
        case,
        name,
        share(total("first_pick_hits"), total("first_picks")),
        share(total("executions"), sum(trial.executions for trial in trials)),
        f"{total('finds') / len(trials):.0f}",
    ]


def _new_edges(cases: dict[str, Arms]) -> list[str]:
    rows = []
    for case, arms in cases.items():
        for name, trials in arms.items() if case.endswith("-levelled") else ():
            new = [trial.edges - trial.start_edges for trial in trials]
            spread = f"{min(new)} to {max(new)}"
            rows.append([case, name, str(trials[0].start_edges), f"{median(new):g}", spread])
    return [_table(["Case", "Arm", "Edges at the start", "Median new edges", "Range"], rows)] if rows else []


def _bugs(cases: dict[str, Arms]) -> list[str]:
    rows = []
    for case, arms in cases.items():
        for bug in sorted({bug for trials in arms.values() for trial in trials for bug in trial.bugs}):
            for name, trials in arms.items():
                times = [f"{trial.bugs[bug]:.1f}" if bug in trial.bugs else "-" for trial in trials]
                rows.append([case, bug, name, ", ".join(times)])
    return [_table(["Case", "Bug", "Arm", "CPU seconds to it, in each trial"], rows)] if rows else []


def write_report(settings: Settings, trials: list[Trial]) -> str:
    """Writes report.md and the plots, and returns the tables."""
    cases: dict[str, Arms] = defaultdict(lambda: defaultdict(list))
    for trial in trials:
        if trial.record.exists():
            cases[trial.case][trial.arm.name].append(Outcome.load(trial.record))
    tables = "\n".join(
        [
            f"Edges after {settings.seconds:g} CPU seconds with "
            f"{settings.engine or f'AFL++ {settings.afl.version}'}"
            f"{' and cmplog' if settings.cmplog else ''}. Fuzzers in each arm: {settings.fuzzers}. "
            f"Ratios and two-sided Mann-Whitney p-values are against `{BASELINE}`.\n",
            _table(
                [
                    "Case",
                    "Arm",
                    "Trials",
                    "Median",
                    "Range",
                    "Executions",
                    "Ratio",
                    "p",
                    "Time to stock's median",
                ],
                [_coverage_row(case, arms, name) for case, arms in cases.items() for name in arms],
            ),
            _means(cases),
            *_new_edges(cases),
            *_bugs(cases),
            _table(
                [
                    "Case",
                    "Arm",
                    "Relations at the first pick",
                    "Mutator's share of executions",
                    "Its finds a trial",
                ],
                [
                    _mutator_row(case, name, arms[name])
                    for case, arms in cases.items()
                    for name in arms
                    if arms[name][0].mutator
                ],
            ),
        ]
    )
    for case, arms in cases.items():
        (settings.results / f"{case}.svg").write_text(coverage_plot(case, settings.seconds, arms))
    plots = "".join(f"\n![Coverage of {case} over time](<{case}.svg>)\n" for case in cases)
    (settings.results / "report.md").write_text(f"# Campaign benchmark\n\n{tables}{plots}")
    return tables
