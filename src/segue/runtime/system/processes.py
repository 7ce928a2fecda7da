"""Runs a command with a time limit, and ends every process that it started, on any system."""

import errno
import io
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

_GRACE = 2.0
"""Seconds to wait for the output of a command that has ended, which a descendant may hold open."""


def run(
    command: Sequence[str],
    *,
    timeout: float,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    input: bytes | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """Run `command` without a shell, and capture its output. `env` is its whole environment.

    Raises OSError if it cannot be started, and `subprocess.TimeoutExpired` once it and its
    descendants are killed. What a command leaves in the background on purpose is not waited for.
    """
    if sys.platform == "win32":
        command = _on_windows(command)
        # Its output is read as UTF-8, where Python would write cp1252 into a pipe.
        env = {"PYTHONIOENCODING": "utf-8", **(os.environ if env is None else env)}
    process = subprocess.Popen(
        command,
        bufsize=0,
        stdin=subprocess.DEVNULL if input is None else subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=cwd,
        env=env,
        start_new_session=True,
    )
    out, err = bytearray(), bytearray()
    readers = [_start(_read, process.stdout, out), _start(_read, process.stderr, err)]
    if input is not None:
        _start(_write, process.stdin, input)
    try:
        # Not `wait(timeout)`, which polls, and so answers up to 50 ms late.
        (waiting := _start(process.wait)).join(timeout)
        overran = waiting.is_alive()
    finally:
        if process.returncode is None or process.returncode < 0:
            kill_tree(process)
    deadline = time.monotonic() + _GRACE
    for reader in readers:
        reader.join(deadline - time.monotonic())
    if overran:
        raise subprocess.TimeoutExpired(command, timeout, bytes(out), bytes(err))
    return subprocess.CompletedProcess(command, process.returncode, bytes(out), bytes(err))


def _on_windows(command: Sequence[str]) -> list[str]:
    """Find a program such as npm's `eslint.cmd` by its bare name, as a shell would."""
    from shutil import which

    program = which(command[0]) or command[0]
    # Windows runs a batch file through cmd.exe, which no quoting makes safe.
    has_special = any(character in '"%!^&|<>\r\n' for character in "".join(command[1:]))
    if has_special and program.lower().endswith((".bat", ".cmd")):
        cause = "it is a batch file, and an argument has a character that cmd.exe would act on"
        raise OSError(errno.EINVAL, cause)
    return [program, *command[1:]]


def _start(work: Callable[..., object], *args: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=args, daemon=True)
    thread.start()
    return thread


def _read(pipe: IO[bytes], into: bytearray) -> None:
    with pipe:
        while chunk := pipe.read(2**16):
            into += chunk


def _write(pipe: io.RawIOBase, content: bytes) -> None:
    with suppress(OSError), io.BufferedWriter(pipe) as buffered:  # It need not read its input.
        buffered.write(content)


def kill_tree(process: subprocess.Popen[Any]) -> None:
    """Kill a process that was started in a new session, and all its descendants."""
    import psutil

    # The process group has those whose parent is gone; the tree, those that left the group.
    descendants = []
    if process.returncode is None:
        with suppress(psutil.Error):
            descendants = psutil.Process(process.pid).children(recursive=True)
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    for descendant in descendants:
        with suppress(psutil.Error):
            descendant.kill()
    process.wait()


def kill_own_tree() -> None:
    """`kill_tree`, called by the process that was started in a new session."""
    import psutil

    for descendant in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            descendant.kill()
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)
