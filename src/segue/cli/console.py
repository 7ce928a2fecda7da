"""Standard output and standard error, as the command line uses them."""

import os
import sys
import time
from contextlib import suppress

from segue import render
from segue.contract import Contract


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
        self.descriptor = os.dup(1)
        os.dup2(2, 1)
        if hasattr(os, "register_at_fork"):
            # A tool's pool of processes may outlive us, and the caller reads until all close it.
            os.register_at_fork(after_in_child=lambda: os.dup2(2, self.descriptor, False))

    def show(self, contract: Contract) -> None:
        if self._progress_shown and os.isatty(2):
            self.write(b"\r\x1b[K", 2)
        if self.json:
            text = render.as_json(contract.to_dict() if self.full else render.bounded(contract))
        else:
            plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
            text = render.as_text(contract, os.isatty(self.descriptor) and not plain, self.full)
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
            watched = os.isatty(2)
            self._quiet_until, self._progress_shown = now + (0.1 if watched else 10), True
            line = f"{done:,} of {total:,} files"
            self.write((f"\r{line}" if watched else f"{line}\n").encode(), 2)
