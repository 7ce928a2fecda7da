from pathlib import Path

from segue import Contract, tool


def note(line: str) -> None:
    with Path("done.txt").open("a", encoding="utf-8") as done:
        print(line, file=done)


@tool(effect="none")
def quote(item: str) -> Contract:
    next = "review" if item == "yacht" else "continue"
    return Contract(result="success", next=next, reason="Quoted.", data={"price": 7})


@tool(effect="external")
def buy(item: str, price: int) -> None:
    note(f"bought {item} for {price}")


@tool(effect="none")
def file(item: str, price: int, shelf: str) -> None:
    note(f"filed {item} at {price} on {shelf}")
