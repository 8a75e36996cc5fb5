import pytest

from crossagent.agents import AGENTS


@pytest.fixture(scope="module", params=list(AGENTS))
def agent(request):
    return request.param
