"""The languages that a repository has: offered, and turned on only when they are named."""

import re
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from segue import accents, prose
from segue.checkers.accents import config
from segue.checkers.accents.examine import seems_to_be
from segue.checkers.configuration import text_of
from segue.checks.finding import Output
from segue.contract import SegueError
from segue.init.plan import Plan
from segue.prose.passage import Passage
from segue.runtime import settings
from segue.runtime.project import Project

OFF = "The accent audit is off. To turn it on, run: segue init --language pt-BR (or es, or fr)"
_MOST_SECONDS, _MOST_CHARACTERS, _MOST_PHRASES = 5, 50_000, 20
_PHRASE = re.compile(r"[^\W\d_]++(?:[ ,'’-]++[^\W\d_]++){2,}")
_ACCENTED_WORD = re.compile(r"\b[a-z]*[à-ü]")
"""In lower case, as a name is not."""


def set_up(plan: Plan, project: Project, tags: Sequence[str]) -> None:
    """Add `tags` to the languages that are on."""
    file, on = project.settings_file, list(config.load(project).languages)
    added = []
    for tag in tags:
        try:
            language = accents.load(tag)
        except ValueError as error:
            raise SegueError(str(error), "Correct --language.") from None
        if language.code not in map(accents.code_of, on):
            on.append(tag)
            added.append(language.name)
    if added:
        plan.edit(file.name, " and ".join(added), partial(_with_languages, file, on))


def turn_off_if_unused(plan: Plan, project: Project, names: Sequence[str]) -> None:
    """Unless the settings list languages, or one of these files shows a sign of any."""
    if "languages" not in project.settings.audit and not _has_sign(plan.root, names):
        file = project.settings_file
        plan.edit(file.name, "the accent audit off", partial(_with_languages, file, []))


def _with_languages(file: Path, tags: Sequence[str], text: str) -> str:
    return settings.with_value(file, text.encode(), ("audit", "languages"), tags).decode()


def _has_sign(root: Path, names: Sequence[str]) -> bool:
    tags = filter(None, (prose.language_of(Path(name)) for name in names))
    if any(accents.code_of(tag) in accents.codes() for tag in tags):
        return True
    deadline = time.monotonic() + _MOST_SECONDS
    # Time may run out, so documents come first, and those nearest to the top.
    for name in sorted(names, key=lambda name: (not name.endswith(".md"), name.count("/"))):
        if time.monotonic() > deadline:
            break
        text = text_of(root / name, _MOST_CHARACTERS)
        if "\0" not in text and (_has_accented_prose(text) or accents.lacking_accents(text)):
            return True
    return False


def _has_accented_prose(text: str) -> bool:
    phrases = [] if text.isascii() else [*filter(_ACCENTED_WORD.search, _PHRASE.findall(text))]
    passages = [Passage(phrase) for phrase in phrases[:_MOST_PHRASES]]
    policy = accents.Policy(languages=tuple(accents.codes()))
    return bool(passages) and not accents.is_foreign(accents.Text(passages), policy)


def offers(project: Project, audit: Output) -> Iterator[str]:
    """For each language that is off, if a path declares it or a file seems to be in it."""
    on = set(map(accents.code_of, config.load(project).languages))
    declared = {
        accents.code_of(source.language): source.path for source in audit.sources if source.language
    }
    for language in (accents.load(code) for code in accents.codes() if code not in on):
        seen = (unread.path for unread in audit.unread if seems_to_be(language.tag) in unread.cause)
        if path := declared.get(language.code) or next(seen, None):
            yield (
                f"Some files are in {language.name}, such as {path}. To audit them too, run: "
                f"segue init --language {language.tag}"
            )
