"""Drafts a post, checks it twice over, revises it until both checks pass, and releases it.

Plain rules stand in for a writer or a model, and a line in released.txt for the publication.
"""

import json
import re
from pathlib import Path

from segue import Contract, Step, tool


@tool(effect="local", idempotent=True)
def compose(post: Path) -> None:
    """Write a first draft, which has faults."""
    post.write_text("Recife was founded in 1637. It is very very warm.\n", encoding="utf-8")


@tool(effect="none")
def style(post: Path) -> dict[str, list[list[str]]]:
    """Find filler words."""
    found = re.findall(r"very ", post.read_text(encoding="utf-8"))
    return {"style_fixes": [[word, ""] for word in found]}


@tool(effect="none")
def facts(post: Path, known: Path = Path("facts.json")) -> dict[str, list[list[str]]]:
    """Find numbers that differ from the known ones."""
    text = post.read_text(encoding="utf-8")
    fixes = [
        [f"{claim} {stated}", f"{claim} {right}"]
        for claim, right in json.loads(known.read_bytes()).items()
        for stated in re.findall(rf"{re.escape(claim)} (\d+)", text)
        if stated != right
    ]
    return {"fact_fixes": fixes}


@tool(effect="none")
def edit(style_fixes: list[list[str]], fact_fixes: list[list[str]]) -> Contract:
    """Let the post go on, or have one fault mended and both checks run again."""
    if not (fixes := fact_fixes + style_fixes):
        return Contract(result="success", next="continue", reason="Both checks pass.")
    old, new = fixes[0]
    return Contract(
        result="partial",
        next="continue",
        reason=f"Faults left: {len(fixes)}.",
        then=[
            Step("revise", {"old": old, "new": new}),
            [Step("style"), Step("facts")],
            Step("edit"),
        ],
    )


@tool(effect="local", idempotent=True)
def revise(post: Path, old: str, new: str) -> None:
    """Replace a phrase throughout."""
    post.write_text(post.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


@tool(effect="external")
def release(post: Path) -> Contract:
    """Publish the post."""
    with Path("released.txt").open("a", encoding="utf-8") as released:
        released.write(post.read_text(encoding="utf-8"))
    return Contract(
        result="success", next="continue", reason="Released.", changed=["released.txt: one post"]
    )
