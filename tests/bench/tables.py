"""Results as markdown, to paste into doc/benchmarks.md."""

from typing import NamedTuple


class Figure(NamedTuple):
    measure: str
    value: str
    agent: str = ""  # the title of the agent that it was measured on, if any


def ms(seconds):
    decimals = 1 if seconds < 0.01 else 0
    return f"{seconds * 1000:,.{decimals}f} ms"


def pair(measure, *seconds):
    """Return one figure for times that belong side by side, such as those of an input and ten times that."""
    return Figure(measure, "; ".join(map(ms, seconds)))


def growth(measure, before, after):
    """Return one figure for two times, with how many times longer the second is."""
    return Figure(measure, f"{ms(before)}; {ms(after)} ({after / before:.2f} times)")


def table(header, rows):
    lines = [f"| {' | '.join(map(str, row))} |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def tables_of(figures):
    """Return a table with a column for each agent, and one of the other figures."""
    by_agent = {(figure.measure, figure.agent): figure.value for figure in figures if figure.agent}
    agents = [*dict.fromkeys(agent for _, agent in by_agent)]
    measures = dict.fromkeys(measure for measure, _ in by_agent)
    agent_rows = [
        [measure, *(by_agent.get((measure, agent), "") for agent in agents)] for measure in measures
    ]
    other_rows = [(figure.measure, figure.value) for figure in figures if not figure.agent]
    wanted = ((("", *agents), agent_rows), (("Measure", "Median"), other_rows))
    return "\n\n".join(table(header, rows) for header, rows in wanted if rows)
