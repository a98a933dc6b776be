"""The arms of the comparison, and the trials to run."""

import shlex
import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Optional

from bench.campaign.stock_mix import stock_flags
from support.afl import Afl
from support.real_targets import Target

BASELINE = "stock"

# These engines end at each crash.
RESTARTING = 'trap "kill \\$!; wait; exit" TERM; while :; do "$@" & wait $!; done'

Command = tuple[list[str], dict[str, str]]  # with its own variables


@dataclass(frozen=True)
class Arm:
    name: str
    build: Optional[Path] = None  # shiftwork's build folder; None for afl-fuzz alone
    env: dict[str, str] = field(default_factory=dict)
    libfuzzer_share: float = 0  # of shiftwork's fuzzers
    flags: tuple[str, ...] = ()  # for afl-fuzz alone


@dataclass(frozen=True)
class Settings:
    afl: Afl
    seconds: float
    cmplog: bool
    results: Path
    keep: bool
    fuzzers: int = 1
    levelling_seconds: float = 900
    engine: Optional[str] = None  # "libfuzzer" or "libafl", as the only fuzzer of every arm


@dataclass(frozen=True)
class Trial:
    settings: Settings
    target: Target
    start: str  # "seeded", "empty" or "levelled"
    arm: Arm
    number: int

    @property
    def case(self) -> str:
        return self.target.folder.name + ("" if self.start == "seeded" else f"-{self.start}")

    @property
    def folder(self) -> Path:
        return self.settings.results / self.case / self.arm.name / str(self.number)

    @property
    def record(self) -> Path:
        """Exists once the trial is finished."""
        return self.folder.with_suffix(".json")

    @property
    def levelling(self) -> "Trial":
        """The one stock campaign whose queue every levelled trial of this target starts from."""
        settings = replace(self.settings, seconds=self.settings.levelling_seconds, fuzzers=1, keep=True,
                           results=self.settings.results / "levelling")
        return Trial(settings, self.target, "seeded", Arm(BASELINE), 0)

    def _engine_command(self, engine: str, seeds: Path, out: Path, core: Optional[int]) -> list[str]:
        """Alone, the engine has its defaults, and the time limit that shiftwork gives it."""
        program, own = self.target.folder / engine, out / f"{engine}-0"
        bound = [] if core is None else ["taskset", "--cpu-list", str(core)]
        if self.arm.build:
            config = self.folder / "roles.ini"
            config.write_text(f"[fuzzer.{engine}]\nengine = {engine}\nbuild = {program}\n")
            return [*bound, str(self.arm.build / "shiftwork"), "run", "--config", str(config),
                    "--analyzers", "1", "--afl-fuzz", str(self.settings.afl.fuzz),
                    "-i", str(seeds), "-o", str(out), "--", str(self.target.program)]
        (own / "artifacts").mkdir(parents=True)
        shutil.copytree(seeds, own / "corpus")
        return [*bound, "sh", "-c", RESTARTING, "sh", str(program), f"-artifact_prefix={own}/artifacts/",
                "-timeout=10", "-print_final_stats=1", str(own / "corpus")]

    def commands(self, seeds: Path, out: Path, core: Optional[int]) -> list[Command]:
        """None has -s, with which afl-fuzz stops favouring quick inputs."""
        if self.settings.engine:
            return [(self._engine_command(self.settings.engine, seeds, out, core), {})]
        flags = [] if core is None else ["-b", str(core)]
        cmplog = self.target.cmplog if self.settings.cmplog else None
        fuzzer, count = str(self.settings.afl.fuzz), self.settings.fuzzers
        rest = ["-i", str(seeds), "-o", str(out), "--", str(self.target.program)]
        if count == 1 and cmplog:
            flags += ["-c", str(cmplog)]
        if self.arm.build:
            own = ["--fuzzers", str(count), "--analyzers", "1", "--afl-fuzz", fuzzer]
            own += ["--cmplog-build", str(cmplog)] if count > 1 and cmplog else []
            if self.arm.libfuzzer_share:
                own += ["--libfuzzer-build", str(self.target.folder / "libfuzzer")]
                own += ["--libfuzzer-share", str(self.arm.libfuzzer_share)]
            own += ["--afl-args", shlex.join(flags)]
            return [([str(self.arm.build / "shiftwork"), "run", *own, *rest], {})]
        if count == 1:
            return [([fuzzer, *flags, *self.arm.flags, *rest], {})]
        mix = [stock_flags(self.settings.afl, index, cmplog) for index in range(count)]
        return [([fuzzer, "-S" if index else "-M", f"fuzzer-{index}", *own, *self.arm.flags, *rest], env)
                for index, (own, env) in enumerate(mix)]


def interleaved(
    settings: Settings, targets: list[Target], starts: list[str], arms: list[Arm], count: int
) -> list[Trial]:
    """Round by round, with the arms' order rotating, so that a drifting machine favours none."""
    return [
        Trial(settings, target, start, arms[(number + turn) % len(arms)], number)
        for number in range(count)
        for target in targets
        for start in starts
        for turn in range(len(arms))
    ]
