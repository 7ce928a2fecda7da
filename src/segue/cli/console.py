"""Standard output and standard error, as the command line uses them."""

import io
import os
import sys
import time
from contextlib import suppress

from segue import render
from segue.contract import Contract


def _takes_escapes(descriptor: int) -> bool:
    """Windows' older console prints them as text. Its newer terminals set one of these names."""
    known = os.name != "nt" or any(map(os.environ.get, ("WT_SESSION", "TERM", "TERM_PROGRAM")))
    return known and os.isatty(descriptor) and os.environ.get("TERM") != "dumb"


class Console:
    """`descriptor` is where the contract goes."""

    def __init__(self, json: bool, full: bool) -> None:
        self.json, self.full = json, full
        self.descriptor = 1
        self._quiet_until = time.monotonic() + 1
        self._progress_shown = False

    def reserve_output(self) -> None:
        """From here on, whatever a tool or its children print goes to standard error."""
        sys.stdout.flush()
        if isinstance(sys.stdout, io.TextIOWrapper):
            # On a cp1252 console, printing an arrow would otherwise fail a tool that had acted.
            sys.stdout.reconfigure(errors="backslashreplace")
        self.descriptor = os.dup(1)
        os.dup2(2, 1)
        if hasattr(os, "register_at_fork"):
            # A forked child may outlive us. If it kept our output open, its reader would wait.
            os.register_at_fork(after_in_child=lambda: os.dup2(2, self.descriptor, False))

    def show(self, contract: Contract) -> None:
        if self._progress_shown and _takes_escapes(2):
            self.write(b"\r\x1b[K", 2)
        if self.json:
            text = render.as_json(contract.to_dict() if self.full else render.bounded(contract))
        else:
            colour = _takes_escapes(self.descriptor) and not os.environ.get("NO_COLOR")
            text = render.as_text(contract, colour, self.full)
        self.write(f"{text}\n".encode(errors="replace"))

    def tell(self, turn: Contract) -> None:
        """One line on standard error, for a turn that is taken on the way."""
        self.write(f"{turn.id} {turn.tool}: {turn.result}, {turn.next}\n".encode(), 2)

    def write(self, content: bytes, descriptor: int | None = None) -> None:
        # A reader such as `head` may leave early, which is no fault.
        with (
            suppress(BrokenPipeError),
            open(descriptor or self.descriptor, "wb", closefd=False) as out,
        ):
            out.write(content)

    def progress(self, done: int, total: int) -> None:
        """Only on long runs; where nobody watches, seldom."""
        if done < total and (now := time.monotonic()) >= self._quiet_until and self.descriptor != 2:
            watched = _takes_escapes(2)
            self._quiet_until, self._progress_shown = now + (0.1 if watched else 10), True
            line = f"{done:,} of {total:,} files"
            self.write((f"\r{line}" if watched else f"{line}\n").encode(), 2)
