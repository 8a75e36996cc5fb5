"""Writes findings as a SARIF 2.1.0 log, for code scanning."""

import json
import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from crossagent import __version__
from crossagent.exports.annotations import Annotation, Replacement

_RULE = {
    "id": "review",
    "name": "ReviewFinding",
    "shortDescription": {"text": "A finding of the code review"},
    "fullDescription": {"text": "A reviewer raised this about the change, and it is still open."},
    "help": {"text": "Fix it, or answer it with `crossagent dismiss`."},
}


def sarif(annotations: Sequence[Annotation]) -> str:
    tool = {"driver": {"name": "crossagent", "version": __version__, "rules": [_RULE]}}
    log = {"version": "2.1.0", "runs": [{"tool": tool, "results": [*map(_result, annotations)]}]}
    return json.dumps(log, indent=2) + "\n"


def _result(annotation: Annotation) -> dict[str, Any]:
    result: dict[str, Any] = {
        "ruleId": _RULE["id"],
        "level": annotation.severity,
        "message": {"text": annotation.message.replace("{", "{{").replace("}", "}}")},  # no placeholders
        "partialFingerprints": {"primaryLocationLineHash": annotation.fingerprint},  # GitHub reads this key
        "properties": {"reproduced": annotation.reproduced},
    }
    if location := annotation.location:
        line = location.line or 1
        region = {"startLine": line, "endLine": location.end_line or line}
        result["locations"] = [
            {"physicalLocation": {"artifactLocation": _file(location.path), "region": region}}
        ]
    if annotation.fix:
        changes = [
            {
                "artifactLocation": _file(path),
                "replacements": [_replacement(part) for part in annotation.fix if part.path == path],
            }
            for path in dict.fromkeys(part.path for part in annotation.fix)
        ]
        result["fixes"] = [{"description": {"text": "The suggested fix"}, "artifactChanges": changes}]
    return result


def _file(path: str) -> dict[str, str]:
    return {"uri": quote(os.fsencode(path)), "uriBaseId": "%SRCROOT%"}


def _replacement(part: Replacement) -> dict[str, Any]:
    """Return one part of a fix. A region of whole lines leaves out the last one's ending."""
    if not part.lines and part.has_last_ending:
        region = {"startLine": part.line, "startColumn": 1, "endLine": part.end_line + 1, "endColumn": 1}
        return {"deletedRegion": region}
    return {
        "deletedRegion": {"startLine": part.line, "endLine": part.end_line},
        "insertedContent": {"text": part.line_ending.join(part.lines)},
    }
