"""Git commit messages: the subject and the body, without comments, trailers or the diff."""

import re
import subprocess
from collections.abc import Iterator

from segue.prose.builder import ProseBuilder
from segue.prose.readers import lines

_END = re.compile(r"^(?:\S+ -+ >8 -+|diff --git )", re.MULTILINE)
_TYPE_AND_SCOPE = re.compile(r"(?:[a-z][\w./-]*+(?:\([^()]*+\))?!?:|\[[^\[\]]*+\])\s++")
# These subjects quote another subject or a branch's name, which git may look up as it is typed.
_QUOTING = ("fixup! ", "squash! ", "amend! ", "Merge ", 'Revert "', 'Reapply "')
# A squashed message has the trailers of its parts in the middle.
_NOT_PROSE = re.compile(
    r"(?: {4}|\t)(?!\s*[-*] )|(?i:(?:\w++-)+(?:by|id|to|on|with)|refs?|fixes|closes|cc): "
)
_TRAILER = re.compile(r"[a-zA-Z\d-]++[ \t]*+:")
_FROM_GIT = ("Signed-off-by: ", "(cherry picked from commit ")
_AUTOMATIC = "#;@!$%^&|:"


def read(builder: ProseBuilder) -> None:
    """Add the message's paragraphs."""
    lines.add_paragraphs(builder, _lines(builder))


def _lines(builder: ProseBuilder) -> Iterator[lines.Line]:
    cut = _END.search(builder.folded)
    comment = _comment_prefix(builder, cut.end() if cut and ">8" in cut[0] else len(builder.folded))
    spans = lines.split(builder, 0, cut.start() if cut else len(builder.folded))
    message = [span for span in spans if not builder.source.startswith(comment, span[0])]
    trailers = _trailers_start([builder.folded[start:end] for start, end in message])
    subject = True
    for start, end in message[:trailers]:
        if start == end or _NOT_PROSE.match(builder.folded, start, end):
            yield []
        elif subject:
            subject = False
            if not builder.folded.startswith(_QUOTING, start):
                prefix = _TYPE_AND_SCOPE.match(builder.folded, start, end)
                yield [builder.piece(prefix.end() if prefix else start, end)]
                yield []
        else:
            yield [builder.piece(start, end)]


def _comment_prefix(builder: ProseBuilder, end: int) -> str:
    """What opens a comment, by git's settings for the file. Git's comments end at `end`."""
    if not builder.path:
        return "#"
    names = r"^core\.comment(char|string)$"
    command = ["git", "-C", str(builder.path.parent), "config", "-z", "--get-regexp", names]
    try:
        found = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return "#"
    prefix = found.stdout.decode(errors="replace").rstrip("\0").rpartition("\n")[2] or "#"
    if prefix.lower() != "auto":
        return prefix
    # Git chose a character that opens no line of the message, and ended the file with comments.
    last = builder.folded[:end].rstrip().rpartition("\n")[2]
    return last[0] if last and last[0] in _AUTOMATIC and last[1:2] in " \t" else "#"


def _trailers_start(message: list[str]) -> int:
    """The index of the line where trailers start, by the rule of git-interpret-trailers.

    They are the last paragraph after the subject's, if it has nothing else, or if a quarter of
    its lines are trailers and git itself wrote one. An indented line continues the one before.
    """
    end = len(message)
    while end and not message[end - 1].strip():
        end -= 1
    start = end
    while start and message[start - 1].strip():
        start -= 1
    heads = [line for line in message[start:end] if line == message[start] or line[0] not in " \t"]
    count = sum(bool(_TRAILER.match(line)) or line.startswith(_FROM_GIT) for line in heads)
    from_git = any(line.startswith(_FROM_GIT) for line in heads)
    trailing = count == len(heads) or (from_git and 4 * count >= len(heads))
    return start if trailing and any(map(str.strip, message[:start])) else end
