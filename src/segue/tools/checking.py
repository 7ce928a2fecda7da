"""`audit` runs the accent auditor, and `check` runs the project's other checkers with it."""

from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from segue.checkers import loading
from segue.checkers.accents import config
from segue.checkers.accents.config import CODE
from segue.checks import choose, contracts, decoding
from segue.checks.choose import Chooser
from segue.checks.finding import Output, Probability
from segue.checks.sweep import Options, Sweep
from segue.contract import Contract, SegueError, stamped
from segue.declaration import Flag, Word, command
from segue.runtime.files.workspace import Workspace, current
from segue.runtime.tool.definition import define

_FLAGS = {
    "check": Flag(help="write nothing; exit 10 if anything is pending"),
    "diff": Flag(help="as --check, and show the fixes as a diff"),
    "changed": Flag("REF", "only lines changed since REF", alone="HEAD"),
    "strict": Flag(help="exit 10 if a file that needs it cannot be read"),
    "accept_above": Flag(
        "P", "also take first candidates with p of P or more, unless they are held back"
    ),
    "languages": Flag(
        "TAG",
        "audit this language (such as pt-BR or fr) in place of the settings'; may be repeated",
        "--language",
        many=True,
    ),
}


@command(
    None,
    paths=Word("PATH", "files and folders; - filters standard input", many=True),
    review_all=Flag(
        help="also list the ambiguous words that were judged right",
        spelling="--review",
        choices=("all",),
    ),
    format=Flag("FORMAT", "the format of a file of an unknown kind", "--as"),
    encoding=Flag("ENCODING", "the encoding of files that are not UTF-8 or BOM-marked UTF-16"),
    dictionary=Flag("FILE", "a Hunspell .dic file, beside its .aff"),
    **_FLAGS,
)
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
    turn, named = current(), _named("audit", paths, path, text)
    if encoding:
        decoding.check_encoding(encoding)
    format = format and choose.format_named(format)
    dictionary = dictionary and config.locate_dictionary(turn, dictionary)
    flags = {"as": format, "encoding": encoding, "dictionary": dictionary}
    options = _options(flags | {"changed": changed}, strict, accept_above, languages)
    if config.is_off(turn.project, options):
        return _audit_is_off(turn, Output([], [], named or ["-"], [], text))
    least = _standing_choice(turn, accept_above)
    checkers = loading.built_in(turn.project, options)
    sweep = Sweep(
        turn, checkers, Options(not (check or diff), diff, review_all, encoding, changed, least)
    )
    if named:  # A flow may offer an earlier step's `text` beside the path that is meant.
        output = sweep.over_files(config.chooser(turn.project, format), [*map(turn.locate, named)])
    else:
        output = sweep.over_text(text or "", format or "markdown")
    output = replace(output, paths=named or ["-"], options=options)
    return contracts.of_check(turn, output, checkers, sweep.counts)


_CHECK_FLAGS = _FLAGS | {
    "changed": Flag("REF", "only the findings that the changes since REF caused", alone="HEAD"),
    "quick": Flag(help="as --check, with only what the hook tells after an edit"),
}


@command(None, paths=Word("PATH", "files and folders", many=True), **_CHECK_FLAGS)
@define("local", reads_own_files=True, sha256=CODE)
def check(
    paths: list[Path] | None = None,
    path: Path | None = None,
    check: bool = False,
    diff: bool = False,
    changed: str | None = None,
    strict: bool = False,
    accept_above: Probability | None = None,
    languages: list[str] | None = None,
    quick: bool = False,
) -> Contract:
    """Run the project's linters, scanners and formatters, and the accent audit, on files.

    What is certain is fixed; settle the rest with `decide`. With `changed`, a git revision, only
    new findings count. `quick` runs only the quick checkers, and fixes nothing. The other arguments
    are those of `audit`.
    """
    turn, named = current(), _named("check", paths, path)
    options = _options({"changed": changed}, strict, accept_above, languages)
    options |= {"quick": ""} if quick else {}
    least = _standing_choice(turn, accept_above)
    checkers = loading.every(turn.project, options)
    how = Options(
        not (check or diff or quick), diff, changed=changed, accept_above=least, quick=quick
    )
    with ExitStack() as stack:
        old = None
        if changed:
            from segue.checks.old import for_options

            old = stack.enter_context(for_options(turn, options))
        sweep = Sweep(turn, checkers, how, old)
        output = sweep.over_files(Chooser(turn.project), [*map(turn.locate, named)])
    output = replace(output, paths=named, options=options, command="check")
    return contracts.of_check(turn, output, checkers, sweep.counts)


def _audit_is_off(turn: Workspace, nothing: Output) -> Contract:
    """No failure, since the hooks and flows that call the audit must go on working."""
    how = "To turn it on, list a language under [audit] in the settings, or give --language"
    return stamped(
        contracts.of_check(turn, nothing, [], {}),
        result="partial",
        reason="Nothing was read: the accent audit is off in this project.",
        unverified=[f"the accents. {how}"],
    )


def _named(
    tool: str, paths: list[Path] | None, path: Path | None, text: str | None = None
) -> list[str]:
    named = [str(given) for given in (*(paths or ()), path) if given]
    if not named and text is None:
        raise SegueError(
            f"{tool} needs: path.", result="blocked", next="ask", data={"missing": ["path"]}
        )
    return named


def _options(
    flags: dict[str, str | None],
    strict: bool,
    accept_above: float | None,
    languages: list[str] | None,
) -> dict[str, str]:
    """The flags that were given, by which `decide` and a person can repeat the check."""
    options = {name: value for name, value in flags.items() if value}
    options |= config.language_option(languages)
    if strict:
        options["strict"] = ""
    if accept_above is not None:
        options["accept-above"] = str(accept_above)
    return options


def _standing_choice(turn: Workspace, given: float | None) -> float | None:
    in_settings = config.load(turn.project).accept_above
    return in_settings if given is None else given
