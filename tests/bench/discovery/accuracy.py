"""Recall and precision against the true fields."""

from collections.abc import Callable
from statistics import mean

from bench.discovery.report import Table, Verdict
from bench.discovery.setting import Setting, spread
from support.afl import saved_inputs
from support.analysis import Analysis
from support.formats.fields import Sample
from support.formats.real import walkable_samples
from support.formats.score import Score
from support.formats.strict import STRICT_FORMATS
from support.formats.visibility import excuse_unchecked_checksums, excuse_unnoticed

GENERATED_SAMPLES = 5


def _score_formats(
    setting: Setting, what: str, samples: dict[str, list[Sample]], analyze: Callable[[str, Sample], Analysis]
) -> list[Verdict]:
    table = Table(
        f"Fields of {what}",
        "Format",
        "Inputs",
        "Fields",
        "Found",
        "Exact",
        "False",
        "Recall",
        "Precision",
        "Records",
        "Executions",
    )
    scores = []
    for name, inputs in samples.items():
        score, executions = Score(), 0
        for sample in inputs:
            analysis = analyze(name, sample)
            score.add(sample, analysis.fields)
            executions += analysis.executions
        table.row(
            name,
            len(inputs),
            score.asked,
            score.found,
            score.exact,
            score.false,
            f"{score.recall:.1%}",
            f"{score.precision:.1%}",
            f"{score.records_found}/{score.records_asked}",
            executions // max(len(inputs), 1),
        )
        for remark in score.remarks if setting.verbose else []:
            print("    " + remark)
        scores.append(score)
    # A format with nothing to find, or nothing reported, must not lift a mean.
    recall = mean([score.recall for score in scores if score.asked] or [0])
    precision = mean([score.precision for score in scores if score.found or score.false] or [0])
    return [
        Verdict(f"Recall, {what}", f"{recall:.1%}", "90%", recall >= 0.90),
        Verdict(f"Precision, {what}", f"{precision:.1%}", "95%", precision >= 0.95),
    ]


def _seeds(setting: Setting, name: str) -> list[Sample]:
    if name in STRICT_FORMATS:
        return STRICT_FORMATS[name].samples(GENERATED_SAMPLES)
    target = setting.target(name)
    return excuse_unchecked_checksums(
        setting.afl, target.program, walkable_samples(name, target.seeds.iterdir())
    )


def measure_seeds(setting: Setting) -> list[Verdict]:
    return _score_formats(
        setting,
        "seeds",
        {name: _seeds(setting, name) for name in setting.names},
        lambda name, sample: setting.analyzer(name).alone(sample.data),
    )


def _fuzzed(setting: Setting, name: str) -> list[Sample]:
    """A parser often gives up part of the way, so only the fields that it reaches are asked for."""
    samples = spread(walkable_samples(name, saved_inputs(setting.queue(name))), setting.sample)
    return excuse_unnoticed(setting.afl, setting.target(name).program, samples)


def measure_fuzzed(setting: Setting) -> list[Verdict]:
    nothing = Analysis(0, [], complete=False)  # for an entry that was skipped
    return _score_formats(
        setting,
        "fuzzed inputs",
        {name: _fuzzed(setting, name) for name in setting.real_names},
        lambda name, sample: setting.queue_run(name).analyses.get(sample.name, nothing),
    )
