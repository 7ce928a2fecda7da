"""SARIF 2.1.0. No fix is called safe."""

import re
from collections.abc import Iterator
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname

from segue.checkers import secrets
from segue.checkers.readers import Diagnostic, Fix, Printed, Region, Unit, Unreadable, from_json
from segue.checkers.readers import sarif_log as log

_UNITS: dict[str | None, Unit] = {"utf16CodeUnits": "utf16", "unicodeCodePoints": "points"}
_COUNT_BYTES = ("semgrep", "opengrep")
"""The programs whose columns are bytes, though SARIF has no such kind."""


def read(printed: Printed) -> Iterator[Diagnostic]:
    runs = from_json(printed.report, log.Log, "SARIF 2.1.0").runs
    invocations = [invocation for run in runs for invocation in run.invocations]
    for invocation in invocations:
        notices = invocation.tool_execution_notifications
        for notice in (*notices, *invocation.tool_configuration_notifications):
            if notice.level == "error":
                raise Unreadable(f"reported an error ({_message(notice.message, log.Rule())})")
    is_unfinished = not all(invocation.execution_successful for invocation in invocations)
    if not runs or is_unfinished or any(run.results is None for run in runs):
        raise Unreadable("said in its SARIF log that it did not finish")
    for run in runs:
        reader = _Reader(run)
        results = (
            result for result in run.results or () if result.kind not in ("pass", "notApplicable")
        )
        yield from map(reader.diagnostic, results)


class _Reader:
    def __init__(self, run: log.Run) -> None:
        self._run, driver = run, run.tool.driver
        self._rules = {rule.id: rule for rule in driver.rules}
        counts_bytes = driver.name.lower().startswith(_COUNT_BYTES)
        self._unit: Unit = "bytes" if counts_bytes else _UNITS.get(run.column_kind, "unknown")
        self._scans = secrets.names_secrets(driver.name)

    def diagnostic(self, result: log.Result) -> Diagnostic:
        rules = self._run.tool.driver.rules
        indexed = rules[result.rule_index] if 0 <= result.rule_index < len(rules) else result.rule
        id = result.rule_id or indexed.id or "result"
        rule = self._rules.get(id, indexed)
        place = result.locations[0].physical_location if result.locations else log.Physical()
        paths = self._paths(place.artifact_location)
        states = {entry.get("status", "accepted") for entry in result.suppressions or ()}
        level = result.level or rule.default_configuration.level
        return Diagnostic(
            paths,
            id,
            _message(result.message, rule),
            self._region(place.region),
            level if level in ("error", "warning") else "note",
            [edits for fix in result.fixes if (edits := self._edits(paths, fix))],
            state="suppressed" if states == {"accepted"} else "found",
            is_secret=self._scans or secrets.names_secrets(str(rule.properties.get("tags"))),
        )

    def _paths(self, artifact: log.Artifact) -> list[str]:
        """As a URI, and as it stands: many programs write a plain path, with no escapes."""
        if not artifact.uri and 0 <= artifact.index < len(self._run.artifacts):
            artifact = self._run.artifacts[artifact.index].location or artifact
        base = self._run.original_uri_base_ids.get(artifact.uri_base_id)
        uri = urljoin(base.uri, artifact.uri) if base else artifact.uri
        path = url2pathname(urlsplit(uri).path) if uri.startswith("file:") else unquote(uri)
        return [path, uri, unquote(artifact.uri)] if artifact.uri else []

    def _edits(self, paths: list[str], fix: log.Fix) -> Fix:
        """None for a fix that reaches into another file, or is binary."""
        edits = []
        for change in fix.artifact_changes:
            is_own = self._paths(change.artifact_location)[2:] == paths[2:]
            for part in change.replacements:
                if not is_own or part.inserted_content.binary:
                    return []
                edits.append((self._region(part.deleted_region), part.inserted_content.text or ""))
        return edits

    def _region(self, region: log.Region) -> Region:
        if line := region.start_line:
            last = region.end_line or line
            return Region(line, region.start_column, last, region.end_column, self._unit)
        if (start := region.char_offset) >= 0:
            return Region(None, start, None, start + region.char_length, self._unit)
        if (start := region.byte_offset) >= 0:
            return Region(None, start, None, start + region.byte_length, "bytes")
        return Region()


def _message(message: log.Text, rule: log.Rule) -> str:
    template = message.text or rule.message_strings.get(message.id, rule.short_description).text
    values = {str(number): value for number, value in enumerate(message.arguments)}
    filled = re.sub(r"\{(\d+)\}", lambda at: values.get(at[1], at[0]), template or rule.id)
    return filled.replace("{{", "{").replace("}}", "}")
