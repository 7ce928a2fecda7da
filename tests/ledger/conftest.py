import pytest

from tests.support import drop_in, write

TOOLS = """
@tool(effect="none")
def read(path: Path) -> dict:
    return {"size": len(path.read_bytes())}

@tool(effect="local")
def shout(path: Path) -> None:
    path.write_text(path.read_text().upper())

@tool(effect="external")
def send(path: Path) -> None:
    mark(f"sent {path.read_text()}")
"""


@pytest.fixture
def tools(project):
    drop_in(TOOLS)
    write("segue.toml", 'flows.mail = ["read", "send"]')
    for name in "abc":
        write(f"{name}.txt", f"text of {name}")


@pytest.fixture
def ledger(runtime):
    return runtime.project.ledger
