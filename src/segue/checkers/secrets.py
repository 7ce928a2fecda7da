"""Which findings are about a secret, and which part of the file that secret is."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from segue.checks.checker import Result
from segue.checks.file import File
from segue.checks.finding import Finding
from segue.checks.masking import HIDDEN
from segue.runtime.files.scanned import TOKEN

_NAMES = re.compile(
    r"secret|passw|credential|leaks|trufflehog|(?:api|access|private|auth)[ _-]?(?:key|token)"
    r"|\bCWE-(?:259|321|798)\b|\b[SB]10[5-7]\b",
    re.IGNORECASE,
)
_HARD_CODED = re.compile(
    r"(?i)hard[ -]?coded (?:\w+ )?(?:secret|passw|credential|key|token)|^G101\b"
)
_QUOTED = re.compile(r"""`[^`]*`|'[^']*'|"[^"]*\"|\w+_\w+""")
_ASSIGNED = re.compile(
    r"""(?:secret|passw|pwd|senha|token|(?:api|access|private|auth)[_-]?key)\w{0,40}["']?\s*[=:]\s*"""
    # In quotes; or else with a digit, and so no name or call in a program.
    r"""(?:["']([^\s"']{6,})|(?=[^\s"'(\[]{0,200}\d)([^\s"'(\[]{6,}+)(?![(\[]))""",
    re.IGNORECASE,
)
_RANDOM = re.compile(r"(?<![\w+/=-])(?=[\w+/=-]*\d)(?=[\w+/=-]*[A-Z])[\w+=-][\w+/=-]{15,}+(?!\.\w)")
_COMMENT = re.compile(r"""["'][,;)]*\s+(?:#|//) [^"']*$""")
_NAME = re.compile(r"""\s*(?:[\w$]+\s+)*["']?[\w.$-]+["']?\s*(?::\s*\w+\s*)?(?:=|:(?!//))""")


def names_secrets(*names: str) -> bool:
    """Whether the name of a checker or a rule says that it is about secrets."""
    return any(map(_NAMES.search, names))


def tells_of_secret(message: str, quotes_names: bool) -> bool:
    """A name that it quotes, as in "undefined name `password`", tells of none.

    A program that `quotes_names` may do so with no marks, as Go's compiler and codespell do.
    """
    plain = _QUOTED.sub("", message)
    return bool(_HARD_CODED.search(plain) or (names_secrets(plain) and not quotes_names))


def looks_secret(text: str) -> bool:
    return bool(_RANDOM.search(text) or _ASSIGNED.search(text))


def scrubbed(text: str, only_assigned: bool = False) -> str:
    """`text` without what looks like a credential, for words whose secrets are not known."""
    text = text if only_assigned else _RANDOM.sub(HIDDEN, text)
    return _ASSIGNED.sub(lambda at: at[0].replace(at[1] or at[2], HIDDEN), text)


def result(file: File, findings: Iterable[tuple[Finding, bool]]) -> Result:
    """A file's result, from each finding and whether it is about a secret."""
    pairs = sorted(findings, key=lambda pair: pair[0].span or (0, 0))
    found = {value for finding, secret in pairs if secret for value in _values(file, finding)}
    said = [_without_parts(finding, found) if secret else finding for finding, secret in pairs]
    return Result(said, secrets=frozenset(found))


def _values(file: File, finding: Finding) -> set[str]:
    """Every value on the finding's lines: a scanner's columns are often missing, or one off."""
    lines = map(file.lines.text, range(finding.line, (finding.end or (finding.line,))[0] + 1))
    values = set()
    for line in lines:
        # The words of a comment that follows a quoted value are no part of it.
        if (comment := _COMMENT.search(line)) and 1 < finding.column <= comment.start():
            line = line[: comment.start() + 1] + " ".join(_RANDOM.findall(comment[0]))
        name = _NAME.match(line)
        rest = line[name.end() :] if name and line[name.end() :].strip("= ") else line
        values |= set(TOKEN.findall(rest)) or {rest.strip()}
    return values - {""}


def _without_parts(finding: Finding, values: set[str]) -> Finding:
    """A message may quote only a part of the secret, such as the password in an address."""

    def hide(token: re.Match[str]) -> str:
        return HIDDEN if any(token[0] in value for value in values) else token[0]

    reason = re.sub(r"[\w+/!#$%^&*-]{4,}", hide, finding.reason)
    return replace(finding, reason=reason, needs_approval=True)
