"""The one exception that the fronts show to people and agents."""


class CrossagentError(Exception):
    """An expected failure. Its text is one line that names the cause and the remedy."""
