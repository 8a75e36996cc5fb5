"""The benchmarks' counts of bytes, which do not depend on the machine, stay within their bounds."""

import pytest

from tests.bench.day import PEERS, Day
from tests.bench.year import on_main


@pytest.mark.parametrize("kind", PEERS)
def test_a_day_sends_little_more_code_than_the_floor(tmp_path, kind):
    day = Day(tmp_path / "repo", kind).play(last_edit=True)
    assert day.edit_bytes <= day.code_bytes <= 1.3 * day.floor
    assert {"commit", "rebase", "last check"}.isdisjoint(sent.step for sent in day.requests)


@pytest.mark.slow
@pytest.mark.rare
def test_weeks_on_main_do_not_make_a_request_longer(tmp_path):
    routine = on_main(tmp_path / "repo", days=5)
    first_week = routine.request_bytes()
    for _ in range(10):
        routine.feature()
    assert routine.request_bytes() <= 1.02 * first_week  # ids gain digits
