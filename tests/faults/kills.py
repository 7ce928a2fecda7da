"""Kills a process at a chosen moment of its work."""

import itertools
import os
import signal
import sys
import threading

from segue import Runtime
from tests.support import wait_for


def die_at(moment, database, mid_call=False):
    """Have this process killed before its nth statement, or nth change to the file system.

    With `mid_call`, the kill comes from a timer a little later, so that it can land inside SQLite,
    a system call or a wait for the server.
    """
    moments = itertools.count()

    def tick():
        if next(moments) != moment:
            return
        if mid_call:
            threading.Timer(moment % 10 / 5000, os.kill, [os.getpid(), signal.SIGKILL]).start()
        else:
            os.kill(os.getpid(), signal.SIGKILL)

    def on_event(event, args):
        if event in ("os.rename", "os.remove", "os.chmod") or (
            event == "open" and args[2] & os.O_CREAT
        ):
            tick()

    execute = database.execute

    def counted(sql, *values):
        if not sql.startswith(("SELECT", "PRAGMA")):
            tick()
        return execute(sql, *values)

    database.execute = counted
    sys.addaudithook(on_event)


def killed_at(moment, action):
    """Whether `action(runtime)` was killed. A fork, because new interpreters are slow."""
    if not (child := os.fork()):
        try:
            with Runtime() as runtime:
                die_at(moment, runtime.project.ledger.database)
                os._exit(action(runtime).exit_code)
        finally:
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    # A server learns of a death a moment after it.
    with Runtime() as runtime:
        wait_for(lambda: runtime.queue().data["running"] == 0)
    return status != 0
