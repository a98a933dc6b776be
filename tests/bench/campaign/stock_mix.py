"""The mix of AFL++'s guide to many cores for the stock arm: what `shiftwork run` starts, without its -z."""

from pathlib import Path
from typing import Optional

from support.afl import Afl

# -p, -P, -a, and whether it skips trimming.
SECONDARIES = (
    ("fast", "explore", None, True),
    ("explore", None, "binary", False),
    ("exploit", "exploit", None, True),
    ("rare", "explore", "binary", True),
    ("coe", None, "text", False),
)
MOST_FUZZERS = 1 + len(SECONDARIES)


def stock_flags(afl: Afl, index: int, cmplog: Optional[Path]) -> tuple[list[str], dict[str, str]]:
    """The flags and variables of one of several fuzzers. The first is the main."""
    env = {"AFL_SYNC_TIME": "1"}
    if index == 0:
        return (["-c", str(cmplog)] if cmplog else []), env
    if cmplog and index == 1:
        return ["-c", str(cmplog), "-l", "2AT"], env
    schedule, strategy, form, skips_trimming = SECONDARIES[index - (2 if cmplog else 1)]
    flags = ["-p", schedule]
    if afl.at_least("4.21"):
        flags += (["-P", strategy] if strategy else []) + (["-a", form] if form else [])
    return flags, env | ({"AFL_DISABLE_TRIM": "1"} if skips_trimming else {})
