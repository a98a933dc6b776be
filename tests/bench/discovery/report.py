"""Markdown tables, printed as their rows are measured."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Verdict:
    measure: str
    figure: str
    bar: str
    met: bool


class Table:
    def __init__(self, title: str, *columns: str, first_width: int = 16) -> None:
        self._widths = [max(len(column), 7 if index else first_width) for index, column in enumerate(columns)]
        print(f"\n## {title}\n")
        self.row(*columns)
        self.row(*("-" * width for width in self._widths))

    def row(self, name: str, *cells: object) -> None:
        padded = [str(cell).rjust(width) for cell, width in zip(cells, self._widths[1:])]
        print("|", " | ".join([name.ljust(self._widths[0]), *padded]), "|", flush=True)


def print_verdicts(verdicts: list[Verdict]) -> None:
    table = Table("Summary", "Measure", "Figure".rjust(20), "Bar".rjust(12), "Met",
                  first_width=max(len(verdict.measure) for verdict in verdicts))
    for verdict in verdicts:
        table.row(verdict.measure, verdict.figure, verdict.bar, "yes" if verdict.met else "NO")
