"""A plugin (`-p tests.quick`) that leaves out the tests which start servers or commands."""

_SLOW_FIXTURES = {"cli", "server", "model"}


def pytest_collection_modifyitems(config, items):
    slow = [item for item in items if _SLOW_FIXTURES & {*item.fixturenames} or _on_postgres(item)]
    config.hook.pytest_deselected(items=slow)
    items[:] = [item for item in items if item not in slow]


def _on_postgres(item):
    return hasattr(item, "callspec") and item.callspec.params.get("store") == "postgres"
