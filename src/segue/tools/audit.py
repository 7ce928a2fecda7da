"""`audit`: fix the accents that are certain, and hand back those that are not."""

from pathlib import Path

from msgspec.structs import replace

from segue.checkers import loading
from segue.checkers.accents import config
from segue.checkers.accents.checker import CODE
from segue.checks import choose, contracts, decoding
from segue.checks.finding import Probability
from segue.checks.sweep import Options, Sweep
from segue.contract import Contract, SegueError
from segue.runtime.files.workspace import current
from segue.runtime.tool.definition import define


@define("local", reads_own_files=True, sha256=CODE)
def audit(
    paths: list[Path] | None = None,
    path: Path | None = None,
    text: str | None = None,
    check: bool = False,
    diff: bool = False,
    review_all: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    dictionary: str | None = None,
    changed: str | None = None,
    strict: bool = False,
    accept_above: Probability | None = None,
    languages: list[str] | None = None,
) -> Contract:
    """Restore the missing accents of a text, and list the words that need a decision.

    Give files and folders as `paths` (or one as `path`), which are fixed in place, or a `text`,
    which comes back fixed in `data`. `check` and `diff` write nothing. `format` names the format of
    a text or an unknown file. `changed` is a git revision: only lines changed since are audited.
    With `strict`, a file that seems to need accents and cannot be read stops the work.
    `accept_above` also takes each first candidate that is at least so probable. `languages`
    (such as pt-BR or fr) replaces the setting, whose default is Portuguese alone.
    """
    turn = current()
    named = [*(paths or []), *([path] if path else [])]
    if not named and text is None:
        raise SegueError(
            "audit needs: path.", result="blocked", next="ask", data={"missing": ["path"]}
        )
    if encoding:
        decoding.check_encoding(encoding)
    format = format and choose.format_named(format)
    dictionary = dictionary and config.locate_dictionary(turn, dictionary)
    flags = {"as": format, "encoding": encoding, "dictionary": dictionary, "changed": changed}
    options = {name: value for name, value in flags.items() if value}
    options |= config.language_option(languages)
    options |= {"strict": ""} if strict else {}
    options |= {} if accept_above is None else {"accept-above": str(accept_above)}
    least = config.load(turn.project).accept_above if accept_above is None else accept_above
    loaded = loading.built_in(turn.project, options)
    sweep = Sweep(
        turn, loaded, Options(not (check or diff), diff, review_all, encoding, changed, least)
    )
    if named:  # A flow may offer an earlier step's `text` beside the path that is meant.
        output = sweep.over_files(config.chooser(turn.project, format), [*map(turn.locate, named)])
    else:
        output = sweep.over_text(text or "", format or "markdown")
    output = replace(output, paths=[str(each) for each in named] or ["-"], options=options)
    return contracts.of_check(turn.id, output, loaded, sweep.counts)
