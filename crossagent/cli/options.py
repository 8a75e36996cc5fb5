"""The options that several commands take."""

from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Base = Annotated[
    str | None,
    typer.Option(metavar="REF", help="All since the merge base; or commits: A..B, A...B or REV^!."),
]
