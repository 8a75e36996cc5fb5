"""Results as markdown, to paste into doc/benchmarks.md."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    measure: str
    figures: str
    result: str
    target: str
    holds: bool | None  # None: it could not be measured

    def cells(self):
        verdict = {True: "yes", False: "**no**", None: "not measured"}[self.holds]
        return (self.measure, self.figures, self.result, self.target, self.target and verdict)


def ms(seconds):
    return f"{seconds * 1000:,.{int(seconds < 0.1)}f} ms"


def within(measure, ours, theirs, factor):
    ratio = ours / theirs
    return Row(measure, f"{ms(ours)} to {ms(theirs)}", f"{ratio:.2f}x", f"at most {factor}x", ratio <= factor)


def under(measure, value, limit, unit):
    return Row(measure, "", f"{value:.3g}{unit}", f"under {limit}{unit}", value < limit)


def table(header, rows):
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])
