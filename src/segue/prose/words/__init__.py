"""Words of human languages that hint at what a string or a path is. One text file a language.

All files count at once, since the names in a program need not be in the language of its text.
"""

from pathlib import Path

_LISTS = [
    paragraph.split()
    for file in Path(__file__).parent.iterdir()
    if file.suffix == ".txt"
    for paragraph in file.read_text("utf-8").split("\n\n")
]


def words(text: str, topic: str = "") -> frozenset[str]:
    """The words of `text`, and those that the files list under `topic`."""
    listed = (word for head, *rest in _LISTS if head == f"[{topic}]" for word in rest)
    return frozenset((*text.split(), *listed))
