"""The share of random small inserts and removals after which, fields rewritten, an input keeps its edges."""

import random
from pathlib import Path
from statistics import mean

from bench.discovery.report import Table, Verdict
from bench.discovery.setting import Setting
from support.coverage import edges_of
from support.formats.editing import Edit, apply_edit
from support.formats.fields import Field

MAX_EDIT_BYTES = 8
EDGES_KEPT = 0.95
TRIVIAL_INPUT = b"a"
ARMS = ("No fields", "Paper", "From nothing", "Default")


def _random_edits(data: bytes, count: int) -> list[Edit]:
    rng = random.Random(data)
    edits = []
    for index in range(count):
        size = rng.randint(1, MAX_EDIT_BYTES)
        if index % 2 and size < len(data):
            edits.append(Edit(rng.randint(0, len(data) - size), removed=size))
        else:
            edits.append(Edit(rng.randint(0, len(data)), inserted=rng.randbytes(size)))
    return edits


def _fields_by_arm(setting: Setting, name: str, entry: Path) -> list[list[Field]]:
    return [
        [],
        setting.paper(name, entry).fields,
        setting.analyzer(name).alone(entry.read_bytes()).fields,
        setting.queue_run(name).analyses[entry.name].fields,
    ]


def _survival_by_arm(setting: Setting, name: str, entry: Path) -> list[float] | None:
    """Every arm gets the same edits. None for an input without edges of its own."""
    data = entry.read_bytes()
    edits = _random_edits(data, setting.edits)
    arms = [
        [apply_edit(data, fields, edit) for edit in edits] for fields in _fields_by_arm(setting, name, entry)
    ]
    mutants = [mutant for arm in arms for mutant in arm]
    edges = edges_of(setting.afl, setting.target(name).program, [TRIVIAL_INPUT, data, *mutants])
    own = edges[data] - edges[TRIVIAL_INPUT]
    if not own:
        return None
    shares = [
        mean(100.0 * (len(own & edges[mutant]) >= EDGES_KEPT * len(own)) for mutant in arm) for arm in arms
    ]
    if setting.verbose and shares[-1] < max(shares) - 5:
        print(f"    {entry}: " + ", ".join(f"{arm} {share:.0f}" for arm, share in zip(ARMS, shares)))
    return shares


def measure_survival(setting: Setting) -> list[Verdict]:
    table = Table("Survival, in percent", "Target", "Inputs", *ARMS)
    over_paper, over_nothing, verdicts = {}, {}, []
    for name in setting.real_names:
        rows = [
            row for entry in setting.queue_sample(name) if (row := _survival_by_arm(setting, name, entry))
        ]
        _, paper, from_nothing, default = means = [mean(column) for column in zip(*rows)]
        table.row(name, len(rows), *(f"{share:.1f}" for share in means))
        over_paper[name], over_nothing[name] = default - paper, default - from_nothing
        if name == "x509":
            verdicts.append(
                Verdict(
                    "Survival on x509, times the paper's",
                    f"{default / max(paper, 0.01):.2f}",
                    "2",
                    default >= 2 * paper,
                )
            )
    for other, gains in ("the paper's", over_paper), ("a search from nothing", over_nothing):
        worst = min(gains, key=gains.__getitem__)
        verdicts.append(
            Verdict(
                f"Survival over {other}, worst",
                f"{gains[worst]:+.1f} ({worst})",
                "-2 points",
                gains[worst] >= -2,
            )
        )
    return verdicts
