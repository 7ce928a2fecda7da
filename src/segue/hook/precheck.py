"""Tells whether an edit can do without an audit, as most edits of a project in English can.

Importing the runtime and recording a turn are most of the hook's time. So this module imports only
the readers and the engine, and on any doubt leaves the edit to the audit.
"""

import json
import os
import re
from pathlib import Path

from segue import accents, prose
from segue.hook import events
from segue.ledger.glance import queue_mentions

_LARGEST = 200_000
"""Bytes. Reading a larger file twice would cost more than is saved."""
_ACCENTED = re.compile("[À-ÖØ-öø-ÿ]")
_MAY_SET_WORDS = rb"(?m)^[^#\n]*\b(?:dictionary|words|variant)\b['\" \t]*="
_MAY_SET_LANGUAGES = rb"(?m)^[^#\n]*\blanguages\b"


def needs_no_audit(event: bytes) -> bool:
    """Whether an audit of the event's files would fix nothing, ask nothing and tell nothing."""
    try:
        if events.refusal(parsed := json.loads(event)):
            return False
        written = events.written(parsed, Path())
        return not written or all(_is_plain(file, written.cwd) for file in written.files)
    except Exception:  # The audit meets the same fault, and reports it.
        return False


def _is_plain(file: Path, cwd: Path) -> bool:
    if not file.is_file() or file.stat().st_size > _LARGEST:
        return False
    text = file.read_bytes().decode()
    if "\0" in text or _ACCENTED.search(text):
        return False
    if not (format := prose.format_of(file)):
        return not accents.lacking_accents(text)
    # Which of these folders is the project's root is not known here, so all of them count.
    folders = {cwd, *cwd.parents, *file.parents}
    settings = b"\n".join(_settings_in(folder) for folder in folders)
    if settings and re.search(_MAY_SET_WORDS, settings):
        return False
    policy = accents.Policy()
    if settings and re.search(_MAY_SET_LANGUAGES, settings):
        policy = accents.Policy(languages=accents.codes())
    if accents.code_of(prose.language_of(file) or "en") != "en":
        return False
    parsed = prose.read(text, format, None, file)
    # The audit notes a link, so that a later one leaves the heading as it is.
    anchors = [prose.Passage(link.fragment.replace("-", " ")) for link in parsed.links]
    return (
        not parsed.unread
        and accents.code_of(parsed.language or "en") == "en"
        and accents.is_foreign(accents.Text(parsed.passages), policy)
        and all(accents.is_foreign(accents.Text([anchor]), policy) for anchor in anchors)
        and not _may_be_in_queue(file, folders)
    )


def _settings_in(folder: Path) -> bytes:
    if (own := folder / "segue.toml").is_file():
        return own.read_bytes()
    shared = folder / "pyproject.toml"
    content = shared.read_bytes() if shared.is_file() else b""
    return content if b"segue" in content else b""


def _may_be_in_queue(file: Path, folders: set[Path]) -> bool:
    """An audit closes the question that an earlier one asked about the file."""
    if os.environ.get("SEGUE_DATABASE_URL"):
        return True
    home = os.environ.get("SEGUE_HOME")
    homes = [Path(home)] if home else [folder / ".segue" for folder in folders]
    return any(queue_mentions(home, file.name) for home in homes)
