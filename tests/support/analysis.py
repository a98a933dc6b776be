"""Reads what `shiftwork analyze --json` prints."""

import json
from dataclasses import dataclass
from pathlib import Path

from support.formats.fields import Field


@dataclass(frozen=True)
class Analysis:
    executions: int
    fields: list[Field]
    complete: bool


def parse_analyses(output: str) -> dict[str, Analysis]:
    """By the input's file name."""
    return {
        Path(line["input"]).name: Analysis(
            line["executions"], list(map(Field.from_json, line["relations"])), line.get("complete", True)
        )
        for line in map(json.loads, output.splitlines())
    }
