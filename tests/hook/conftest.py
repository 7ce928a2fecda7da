import pytest

from tests.checkers.conftest import needs, node_modules  # noqa: F401


@pytest.fixture
def store(project):
    """Nothing here depends on the store, so one is enough."""
    return "sqlite"
