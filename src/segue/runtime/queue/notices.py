"""Tells somebody, through `[notify]` in the settings, of each item that starts to wait.

The queue is compared with a note of what has been sent, so no crash loses a notice, whichever
process made the item wait. A notice is sent twice only if its sender dies while sending it.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

import msgspec
from msgspec import Struct

from segue import extras
from segue.contract import Contract, Scope, SegueError
from segue.ledger.records import Item, digest
from segue.runtime.project import Project

TIMEOUT = 10.0
_NOTE = "notices"
_LEASE = 6 * TIMEOUT
"""Seconds after which a notice that another process was sending counts as not sent."""
_QUICK_ATTEMPTS = 3
_WATCH = 1.0

_HOW = {
    "approval": ("an approval", "segue approve {id} (or: segue deny {id})"),
    "input": ("its missing arguments", "segue answer {id} --args JSON (or: segue deny {id})"),
    "outcome": (
        "a person to say whether its effect happened",
        """segue answer {id} --args '{{"happened": true}}' if it did, else: segue approve {id}""",
    ),
}


class Notice(Struct, frozen=True, omit_defaults=True):
    """How the notice of one item stands on one channel."""

    sent: bool = False
    attempts: int = 0
    due: float = 0.0
    error: str = ""


class _Log(Struct):
    """`notices` holds only the items that still wait, by `_key` and then by channel."""

    since: float
    notices: dict[str, dict[str, Notice]] = {}


class _NotSent(Exception):
    """Why, in words that hold no address and none of the channel's output: those may be secret."""


Send = Callable[[Contract], None]


def send(project: Project, retry: bool = True) -> None:
    """Send what is due; with `retry`, also what failed before. It raises nothing."""
    if not (channels := _channels(project)):
        return
    with suppress(SegueError, OSError):  # The request itself reports a ledger that is out of order.
        log, now = _read(project), time.time()
        broken: dict[str, str] = {}
        for item in _waiting(project, log):
            for name, channel in channels.items():
                notice = log.notices.get(_key(item), {}).get(name, Notice())
                if not notice.sent and notice.due <= now and (retry or not notice.error):
                    _attempt(project, item, name, channel, notice, broken)


@contextmanager
def watching(project: Project) -> Iterator[None]:
    """For a worker: send beside its turns, so that a slow channel delays none of them."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(_WATCH):
            send(project)

    (thread := threading.Thread(target=watch, daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def failures(project: Project) -> dict[str, str]:
    """Why the notice of a waiting item has not gone out, by the item's id."""
    if not (channels := _channels(project)):
        return {}
    log = _read(project)
    return {
        item.id: notice.error
        for item in _waiting(project, log)
        for name, notice in log.notices.get(_key(item), {}).items()
        if notice.error and name in channels
    }


def _attempt(
    project: Project, item: Item, name: str, channel: Send, seen: Notice, broken: dict[str, str]
) -> None:
    """`broken` has the channels that have just failed, which are not waited for once per item."""
    claim = msgspec.structs.replace(seen, due=time.time() + _LEASE)
    if not _swap(project, item, name, seen, claim):
        return
    attempts = seen.attempts
    if name not in broken:
        attempts += 1
        try:
            channel(_describe(project, item))
        except _NotSent as error:
            broken[name] = str(error)
    pause = 0 if attempts < _QUICK_ATTEMPTS else min(2 ** min(attempts, 12), 3600)
    failed = Notice(False, attempts, time.time() + pause, broken.get(name, ""))
    _swap(project, item, name, claim, failed if failed.error else Notice(sent=True))


def _swap(project: Project, item: Item, name: str, old: Notice, new: Notice) -> bool:
    """False if another process has changed the notice, or the item has been settled."""
    ledger = project.ledger
    with ledger.transaction():
        ledger.database.lock(_NOTE)
        log = _read(project)
        kept = {key: log.notices.get(key, {}) for key in map(_key, _waiting(project, log))}
        if _key(item) not in kept or kept[_key(item)].get(name, Notice()) != old:
            return False
        kept[_key(item)][name] = new
        ledger.write_notes({_NOTE: _Log(log.since, kept)})
    return True


def _read(project: Project) -> _Log:
    """What waited before `[notify]` was written is not announced: it could be hundreds of items."""
    if stored := project.ledger.note(_NOTE):
        return msgspec.convert(stored, _Log)
    return _Log(since=min(project.settings_file.stat().st_mtime, time.time() - _LEASE))


def _waiting(project: Project, log: _Log) -> list[Item]:
    wanted = project.settings.notify.decisions
    return [
        item
        for item in project.ledger.queue.in_state("waiting")
        if item.since >= log.since and (wanted is None or item.decision in wanted)
    ]


def _key(item: Item) -> str:
    """An item that waits again, after a decision was taken back, is announced again."""
    return f"{item.id}:{item.revision}:{item.since}"


def _describe(project: Project, item: Item) -> Contract:
    """The waiting contract, in Segue's own words: a tool's words and arguments may quote files."""
    turn = project.ledger.turn(item.id)
    contract, tool = turn.contract, item.call.tool
    what, how = _HOW.get(item.decision, ("a review", "the command that this prints"))
    read = [file.path for file in turn.own_inputs]
    return Contract(
        id=item.id,
        tool=tool,
        result=contract.result,
        next=contract.next,
        decision=item.decision,
        reason=f"{tool} waits for {what}, as turn {item.id}.",
        artifact=contract.artifact,
        scope=Scope(denies=contract.scope.denies),
        instruction=(
            f"In {project.root}, see it with: segue show {item.id} "
            f"and settle it with: {how.format(id=item.id)}"
        ),
        data={"run": item.call.run, "folder": str(project.root), "files": read[:20]},
    )


def _channels(project: Project) -> dict[str, Send]:
    chosen = project.settings.notify
    channels: dict[str, Send] = {
        digest(url.encode())[:12]: partial(_through_apprise, url, f"urls[{at}]")
        for at, url in enumerate(chosen.urls)
    }
    return channels | ({"command": partial(_through_command, project)} if chosen.command else {})


def _through_command(project: Project, contract: Contract) -> None:
    from subprocess import TimeoutExpired

    from segue.runtime.system import processes

    command, told = project.settings.notify.command or [], msgspec.json.encode(contract.to_dict())
    try:
        done = processes.run(command, timeout=TIMEOUT, cwd=project.root, input=told + b"\n")
    except TimeoutExpired:
        raise _NotSent(f"its command did not end within {TIMEOUT:g} seconds") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise _NotSent(f"its command cannot be started: {cause}") from None
    if done.returncode:
        raise _NotSent(f"its command exited with code {done.returncode}")


def _through_apprise(url: str, label: str, contract: Contract) -> None:
    if url.startswith("env:") and not (url := os.environ.get(variable := url[4:], "")):
        raise _NotSent(f"{label} names the environment variable {variable}, which is unset")
    try:
        extras.require("notify")
    except SegueError as error:
        raise _NotSent(str(error)) from None
    from apprise import Apprise, NotifyFormat

    sender = Apprise()
    if not sender.add(url):
        raise _NotSent(f"{label} is not an address that Apprise knows")
    body = f"{contract.reason}\n{contract.instruction}"
    if not sender.notify(body, f"Segue: {contract.tool} waits", body_format=NotifyFormat.TEXT):
        raise _NotSent(f"{label} could not be reached, or refused it")
