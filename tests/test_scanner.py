import shutil
import subprocess
import sys

import pytest

from crossagent import scanner
from tests.context import samples


def python(code):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()


@pytest.mark.slow
def test_a_first_compile_is_known_ahead_without_loading_anything(tmp_path, monkeypatch):
    ask = "import sys, crossagent.scanner as s; print(s.must_compile(), 'kingfisher_sdk' in sys.modules)"
    assert scanner.warm_up()
    compiled = scanner._cache_folder()
    assert python(ask) == ["False", "False"]
    monkeypatch.setenv("KF_RULE_CACHE_DIR", str(tmp_path / "cache"))
    assert python(ask) == ["True", "False"]
    shutil.copytree(compiled, tmp_path / "cache")
    next((tmp_path / "cache").glob("*.compiled")).rename(tmp_path / "cache/crossagent-1.compiled")
    assert python(ask) == ["True", "False"], "those are the rules of another build"


@pytest.mark.slow
def test_a_scan_waits_for_a_load_in_the_background():
    assert scanner.warm_up()
    value = "glpat-" + samples.token()[4:24]
    code = f"""
import sys
from crossagent import scanner
scanner.load_in_background()
from crossagent import config, context
print(any(name in sys.modules for name in ("crossagent.context.detection", "pathspec")))
print(context.Redactor(config.Redact()).mask({value!r})[0])
"""
    assert python(code) == ["False", "[REDACTED:gitlab-pat]"]
