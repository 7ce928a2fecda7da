"""A script may name each file that it comes to. Its line for an added one tells of no fault."""

import re
from collections import defaultdict

from segue.checks.base import Base
from segue.checks.run_output import SIGN_OF_FAILURE

_PATH = r"(?<![\w./-])(?:[\w.-]*+/)*+([\w-]*+(?:\.[\w-]++)++)"
_STEP = r"(?i)\W*+((?!missing|warning)[a-z]+ing)?\W*"
"""What such a line has beside its paths: no word, or one such as "Copying"."""
_FEWEST_OTHERS = 2


def without_added(output: str, base: Base) -> str:
    """With an empty line for each new file that it lists just as it does all those beside it.

    A command that prints nothing but names lists the files at fault, as `gofmt -l` does.
    """
    lines, by_name = output.splitlines(), defaultdict[str, set[str]](set)
    for line in lines:
        rest = re.sub(_PATH, "", line)
        if re.fullmatch(_STEP, rest) and not re.search(SIGN_OF_FAILURE, rest):
            for name in re.findall(_PATH, line):
                by_name[name].add(line)
    listed = set[str]().union(*by_name.values())
    if base.is_quick or listed.issuperset(line for line in lines if line.strip()):
        return output
    named = (path for path in base.changes if path.name in by_name)
    added = {path for path in named if base.content(base.earlier(path)) is None}
    idle = set[str]()
    for path in added:
        others = {*path.parent.glob(f"*{path.suffix}")} - added
        for line in by_name[path.name] if len(others) >= _FEWEST_OTHERS else ():
            if listed.issuperset(line.replace(path.name, other.name) for other in others):
                idle.add(line)
    return "".join("\n" if line in idle else f"{line}\n" for line in lines)
