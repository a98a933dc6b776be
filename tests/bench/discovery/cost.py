"""What analyzing a whole queue costs, in executions and in time."""

import re
from statistics import geometric_mean, mean

from bench.discovery.report import Table, Verdict
from bench.discovery.setting import Setting
from bench.discovery.stock import stock_queue
from support.afl import saved_inputs

CAMPAIGN_S, FIRST_MINUTE_S = 300, 60


def measure_executions(setting: Setting) -> list[Verdict]:
    table = Table(
        "Executions per input", "Target", "Inputs", "Default", "Paper, sampled", "Cut short", "Times fewer"
    )
    ratios = []
    for name in setting.real_names:
        whole = setting.queue_run(name).analyses.values()
        sampled = [setting.paper(name, entry) for entry in setting.queue_sample(name)]
        ours, paper = (mean(analysis.executions for analysis in group) for group in (whole, sampled))
        cut_short = " / ".join(
            str(sum(not analysis.complete for analysis in group)) for group in (whole, sampled)
        )
        ratios.append(paper / ours)
        table.row(name, len(whole), f"{ours:.1f}", f"{paper:.1f}", cut_short, f"{ratios[-1]:.1f}")
    ratio = geometric_mean(ratios)
    return [Verdict("Times fewer executions, geometric mean", f"{ratio:.1f}", "15", ratio >= 15)]


def measure_throughput(setting: Setting) -> list[Verdict]:
    table = Table(
        "One analyzer core against one fuzzer", "Target", "Inputs", "Analyzed/s", "Found/s", "Times"
    )
    ratios = {}
    for name in setting.real_names:
        queue = stock_queue(setting.afl, setting.target(name), "-V", str(CAMPAIGN_S))
        stamps = [re.search(r",time:(\d+)", entry.name) for entry in saved_inputs(queue)]
        late_finds = sum(int(stamp[1]) >= 1000 * FIRST_MINUTE_S for stamp in stamps if stamp)
        found_per_s = max(late_finds, 1) / (CAMPAIGN_S - FIRST_MINUTE_S)
        run = setting.analyzer(name).run(queue)
        analyzed_per_s = len(run.analyses) / run.cpu_s
        ratios[name] = analyzed_per_s / found_per_s
        table.row(
            name, len(run.analyses), f"{analyzed_per_s:.0f}", f"{found_per_s:.2f}", f"{ratios[name]:.0f}"
        )
    worst = min(ratios, key=ratios.__getitem__)
    return [
        Verdict(
            "Fuzzers that one analyzer keeps up with, worst",
            f"{ratios[worst]:.0f} ({worst})",
            "32",
            ratios[worst] >= 32,
        )
    ]
