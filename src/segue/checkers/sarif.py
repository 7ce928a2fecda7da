"""Any program that prints SARIF 2.1.0. Its results are REVIEW, whatever its exit code."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname

from msgspec.structs import replace

from segue.checkers import sarif_log as log
from segue.checkers import scratch, secrets
from segue.checkers.program import Done, Program
from segue.checkers.units import Utf16
from segue.checks.checker import CheckerError, File, Result
from segue.checks.finding import Edit, Finding, Unread


def check(program: Program, files: Sequence[File]) -> Iterator[Result]:
    found: dict[str, list[tuple[Finding, bool]]] = defaultdict(list)
    elsewhere = set()
    with scratch.laid_out(program, files, writes=False) as copy:
        for batch, arguments in program.invocations(list(copy.files)):
            given = set(batch)
            for run in _runs(program, program.run(arguments, copy.folder)):
                reader = _Reader(program, run, copy)
                for result in run.results or ():
                    # A result with no place is about the whole run, and must not be lost.
                    name = reader.file_of(result) if _is_placed(result) else batch[0]
                    if result.kind in ("pass", "notApplicable"):
                        continue
                    if name and name in given:
                        found[name].append(reader.finding(name, result))
                    elif name is None:
                        elsewhere.add(reader.path_of(result))
    cause = f"{program.name} reported a finding in it, but it was not among the files to check."
    unread = [Unread(path, cause) for path in sorted(elsewhere)]
    for name, file in copy.files.items():
        yield secrets.result(file, found[name])._replace(unread=unread)
        unread = []


def _runs(program: Program, done: Done) -> list[log.Run]:
    try:
        runs = program.decoded(done.stdout, log.Log, "SARIF 2.1.0").runs
    except CheckerError as error:
        raise program.failed(done, f"{error}, and") from None
    unfinished = any(not it.execution_successful for run in runs for it in run.invocations)
    if not runs or unfinished or any(run.results is None for run in runs):
        raise program.failed(done, "its SARIF log says that it did not finish, and it")
    explained = done.returncode in program.settings.exit_codes or any(run.results for run in runs)
    if done.returncode < 0 or not explained:
        raise program.failed(done, "it reported no finding, yet")
    return runs


def _is_placed(result: log.Result) -> bool:
    return any(
        it.physical_location.artifact_location != log.Artifact() for it in result.locations[:1]
    )


class _Reader:
    """The results of one run, as findings."""

    def __init__(self, program: Program, run: log.Run, copy: scratch.Scratch) -> None:
        self._run, self._copy = run, copy
        self._rules = {each.id: each for each in run.tool.driver.rules}
        self._units: dict[str, Utf16] = {}
        self._scans = program.settings.secrets or secrets.is_about_secrets(
            program.name, run.tool.driver.name
        )

    def file_of(self, result: log.Result) -> str | None:
        return self._name(result.locations[0].physical_location.artifact_location)

    def path_of(self, result: log.Result) -> str:
        path = self._paths(result.locations[0].physical_location.artifact_location)[0]
        return path.removeprefix(f"{self._copy.folder}/")

    def _name(self, artifact: log.Artifact) -> str | None:
        return next(filter(None, map(self._copy.name_of, self._paths(artifact))), None)

    def _paths(self, artifact: log.Artifact) -> tuple[str, str]:
        """As a URI, and as it stands: many programs write a plain path, with no escapes."""
        if not artifact.uri and 0 <= artifact.index < len(self._run.artifacts):
            artifact = self._run.artifacts[artifact.index].location or artifact
        base = self._run.original_uri_base_ids.get(artifact.uri_base_id)
        uri = urljoin(base.uri, artifact.uri) if base else artifact.uri
        return url2pathname(urlsplit(uri).path) if uri.startswith("file:") else unquote(uri), uri

    def finding(self, name: str, result: log.Result) -> tuple[Finding, bool]:
        """The finding, and whether it is about a secret."""
        file, rules = self._copy.files[name], self._run.tool.driver.rules
        indexed = rules[result.rule_index] if 0 <= result.rule_index < len(rules) else result.rule
        id = result.rule_id or indexed.id or "result"
        rule = self._rules.get(id, indexed)
        message = _message(result.message, rule)
        region = result.locations[0].physical_location.region if result.locations else log.Region()
        start, end = self._span(name, region) or (0, 0)
        states = [each.get("status", "accepted") for each in result.suppressions or ()]
        if states and set(states) == {"accepted"}:
            finding = file.finding(start, end, "SKIP", id, f"Suppressed: {message}")
        else:
            fixes = [edits for each in result.fixes if (edits := self._edits(name, each))]
            finding = file.finding(start, end, "REVIEW", id, message, *fixes)
            doubtful = self._run.column_kind is None and any(
                _has_wide_letters(file, edit) for edits in fixes for edit in edits
            )
            finding = replace(finding, held=doubtful)
        about = secrets.is_about_secrets(id, message, str(rule.properties.get("tags")))
        return finding, self._scans or about or secrets.looks_secret(file.text[start:end][:2000])

    def _edits(self, name: str, fix: log.Fix) -> list[Edit] | None:
        """None for a fix that reaches into another file, is binary, or has no place in this one."""
        edits = []
        for change in fix.artifact_changes:
            for each in change.replacements:
                span = self._span(name, each.deleted_region, exact=True)
                if not span or each.inserted_content.binary:
                    return None
                edits.append(Edit(*span, each.inserted_content.text or ""))
        own = all(self._name(each.artifact_location) == name for each in fix.artifact_changes)
        return edits if own else None

    def _span(self, name: str, region: log.Region, exact: bool = False) -> tuple[int, int] | None:
        file = self._copy.files[name]
        lines, bom = file.lines, file.lines.offset(1, 1)
        if region.start_line:
            last = region.end_line or region.start_line
            start = self._after(name, lines.offset(region.start_line, 1), region.start_column - 1)
            rest = len(lines.text(last)) * 2 if region.end_column is None else region.end_column - 1
            end = self._after(name, lines.offset(last, 1), rest)
            if region.end_column is None:
                end = min(end, lines.offset(last, 1) + len(lines.text(last)))
            if exact and lines.position(start)[0] != region.start_line:
                return None
        elif region.char_offset >= 0:
            start = self._after(name, bom, region.char_offset)
            end = self._after(name, start, region.char_length)
        elif region.byte_offset >= 0:
            content, stop = file.text.encode(), region.byte_offset + region.byte_length
            start, end = (
                len(content[:at].decode(errors="ignore")) for at in (region.byte_offset, stop)
            )
        else:
            return None
        return (start, end) if 0 <= start <= end else None if exact else (max(0, start),) * 2

    def _after(self, name: str, offset: int, count: int) -> int:
        text = self._copy.files[name].text
        if self._run.column_kind != "utf16CodeUnits":
            return min(offset + count, len(text))
        if name not in self._units:
            self._units[name] = Utf16(text)
        return self._units[name].after(offset, count)


def _has_wide_letters(file: File, edit: Edit) -> bool:
    """Whether an edit's place depends on how columns are counted, which the log did not say."""
    _, column = file.lines.position(edit.start)
    return any(each > "\uffff" for each in file.text[edit.start - column + 1 : edit.end])


def _message(message: log.Text, rule: log.Rule) -> str:
    template = message.text or rule.message_strings.get(message.id, rule.short_description).text
    values = {str(number): each for number, each in enumerate(message.arguments)}
    filled = re.sub(r"\{(\d+)\}", lambda at: values.get(at[1], at[0]), template or rule.id)
    return filled.replace("{{", "{").replace("}}", "}")
