from pathlib import Path

from segue import tool


@tool(effect="external")
def send(path: Path, to: str) -> None:
    with Path("sent.txt").open("ab") as sent:
        sent.write(f"{to}: ".encode() + path.read_bytes())
