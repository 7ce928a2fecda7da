"""Kills and a full disk leave each file wholly old or wholly new, and every change on record."""

import itertools
import os
import shutil
import subprocess
import sys

import pytest

from segue import Runtime
from tests.faults import audits
from tests.faults.kills import killed_at
from tests.support import ROOT


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_every_moment_of_an_audit(store):
    audits.lay_out("warm")
    assert audits.audit().result == "success"
    changes = []
    for moment in itertools.count():
        before = audits.lay_out(moment)
        killed = killed_at(moment, lambda own: own.call("audit", {"paths": list(audits.SIZES)}))
        changes.append(audits.check(moment, before))
        if not killed:
            break
    assert set(changes[:-1]) == {0, 1, 2, 3}
    with Runtime() as runtime:
        assert runtime.verify().result == "success"


def own_mounts(folder):
    """The command that gives a process mounts of its own; none, where that is not allowed."""
    unshare = ["unshare", "--mount", *["--map-root-user"] * bool(os.geteuid())]
    mount = [*unshare, "mount", "-t", "tmpfs", "tmpfs", folder]
    allowed = shutil.which("unshare") and not subprocess.run(mount, capture_output=True).returncode
    return unshare if allowed else []


def test_a_full_disk_at_every_moment_of_an_audit(store, project):
    unshare = own_mounts(project)
    module = [sys.executable, "-m", "tests.faults.audits", project, "disk" if unshare else "limit"]
    done = subprocess.run([*unshare, *module], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    *failures, success = done.stdout.split()
    assert (failures[0], success) == ("0", "3")
