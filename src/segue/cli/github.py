"""`--format github`: workflow commands, which GitHub Actions shows as annotations."""

from dataclasses import replace

from segue.cli.problems import Problem
from segue.contract import Contract

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(problems: list[Problem]) -> str:
    return "".join(map(_command, problems))


def _command(problem: Problem) -> str:
    properties = {"file": problem.path, "line": problem.line}
    message = problem.message
    if end := problem.end:
        # GitHub takes columns only within one line.
        if end[0] == problem.line:
            properties |= {"col": problem.column, "endColumn": end[1]}
        else:
            properties["endLine"] = end[0]
        # The job's log shows only the message, and has the problems past GitHub's annotation limit.
        message = f"{problem.path}:{problem.line}:{problem.column}: {message}"
    properties["title"] = f"Segue ({problem.rule})"
    listed = ",".join(
        f"{name}={str(value).translate(_IN_PROPERTY)}"
        for name, value in properties.items()
        if value
    )
    return f"::{_COMMANDS[problem.level]} {listed}::{message.translate(_IN_MESSAGE)}\n"


def for_a_log(contract: Contract) -> Contract:
    """The contract without its entries, and with nothing that a CI runner would obey.

    GitHub's takes a line that starts with `::`, or holds `##[`, for a command, on either stream.
    """

    def inert(text: str) -> str:
        return " ".join(text.split()).replace("##[", "## [")

    return replace(
        contract,
        reason=inert(contract.reason),
        changed=[*map(inert, contract.changed)],
        unverified=[*map(inert, contract.unverified)],
        instruction=inert(contract.instruction),
        summary="",
        data={},
    )
