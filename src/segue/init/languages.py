"""The languages that a repository has: offered, and turned on only when they are named."""

from collections.abc import Iterator, Sequence

from segue import accents
from segue.checkers.accents import config
from segue.checkers.accents.examine import seems_to_be
from segue.checks.finding import Output
from segue.contract import SegueError
from segue.init.plan import Plan
from segue.runtime import settings
from segue.runtime.project import Project


def set_up(plan: Plan, project: Project, tags: Sequence[str]) -> None:
    """Add `tags` to the languages that are on."""
    file, on = project.settings_file, list(config.load(project).languages)

    def change(text: str) -> str:
        return settings.with_value(file, text.encode(), ("audit", "languages"), on).decode()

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
        plan.edit(file.name, " and ".join(added), change)


def offers(project: Project, audit: Output) -> Iterator[str]:
    """For each language that is off, if a path declares it or a file seems to be in it."""
    on = set(map(accents.code_of, config.load(project).languages))
    declared = {accents.code_of(source.language) for source in audit.sources if source.language}
    for language in (accents.load(code) for code in accents.codes() if code not in on):
        seen = any(seems_to_be(language.tag) in unread.cause for unread in audit.unread)
        if seen or language.code in declared:
            command = f"segue init --language {language.tag}"
            yield f"Some files are in {language.name}. To audit them too, run: {command}"
