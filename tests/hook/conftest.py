import pytest


@pytest.fixture
def store(project):
    """Nothing here depends on the store, so one is enough."""
    return "sqlite"
