"""Writes findings in reviewdog's diagnostic format, one JSON object a line."""

import json
from collections.abc import Sequence
from typing import Any

from crossagent.exports.annotations import Annotation, Replacement
from crossagent.prompts.listing import fenced

_SEVERITIES = {"error": "ERROR", "warning": "WARNING", "note": "INFO"}


def rdjsonl(annotations: Sequence[Annotation]) -> str:
    return "".join(f"{json.dumps(_diagnostic(annotation))}\n" for annotation in annotations)


def _diagnostic(annotation: Annotation) -> dict[str, Any]:
    location = annotation.location
    diagnostic: dict[str, Any] = {
        "message": annotation.message,
        "severity": _SEVERITIES[annotation.severity],
        "source": {"name": "crossagent"},
        # The format has no field for a fingerprint. reviewdog makes its own from the whole diagnostic.
        "original_output": annotation.fingerprint,
    }
    if location:
        line = location.line or 1
        diagnostic["location"] = {"path": location.path, "range": _range(line, location.end_line or line)}
    match annotation.fix:
        case [only] if location and only.path == location.path:
            diagnostic["suggestions"] = [
                {"range": _range(only.line, only.end_line), "text": only.line_ending.join(only.lines)}
            ]
        case parts:  # a forge would offer each part by itself, and half a fix breaks the code
            diagnostic["message"] = "\n\n".join([annotation.message, *map(_as_text, parts)])
    return diagnostic


def _range(line: int, end_line: int) -> dict[str, Any]:
    return {"start": {"line": line}, "end": {"line": end_line}}


def _as_text(part: Replacement) -> str:
    place = f"`{part.path}:{part.line}-{part.end_line}`"
    code = fenced("\n".join(part.lines))
    return f"In place of {place}:\n{code}" if part.lines else f"Delete {place}."
