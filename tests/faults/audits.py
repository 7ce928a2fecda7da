"""Audits that are cut short, and the check of what each leaves behind.

Run as a module, it audits with too little room: on a small disk, which it mounts and so needs a
mount namespace for, or under a limit on the size of files.
"""

import itertools
import os
import resource
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from segue import Runtime

OLD = "Voce nao sabe a informacao. {}\n"
NEW = "Você não sabe a informação. {}\n"
SIZES = {"a.txt": 0, "b.txt": 9000, "c.txt": 20000}


def text(form, name, trial):
    """Each trial has its own bytes, so that the ledger has to store them."""
    return form.format(f"{trial}{' ' * SIZES[name]}.").encode()


def lay_out(trial):
    for name in SIZES:
        Path(name).write_bytes(text(OLD, name, trial))
    with Runtime() as runtime:
        return runtime.log().data["total"]


def audit():
    with Runtime() as runtime:
        return runtime.call("audit", {"paths": list(SIZES)})


def check(trial, turns_before):
    """How many files changed, once each is seen to be whole, on record, and restorable."""
    changed = {name for name in SIZES if Path(name).read_bytes() != text(OLD, name, trial)}
    assert all(Path(name).read_bytes() == text(NEW, name, trial) for name in changed)
    with Runtime() as runtime:
        added = runtime.log().data["total"] - turns_before
        turns = runtime.project.ledger.latest(added)
        on_record = {fact.partition(":")[0] for turn in turns for fact in turn.contract.changed}
        assert on_record == changed
        assert not list(Path().glob(".segue-*"))
        assert runtime.queue().data["running"] == 0
        for turn in turns:
            assert runtime.undo(turn.id).result == "success"
    assert all(Path(name).read_bytes() == text(OLD, name, trial) for name in SIZES)
    return len(changed)


def with_ever_more_room(restrict):
    """Audit under `restrict(bytes)` until it succeeds. Returns how many files each try changed."""
    changes = []
    for trial in itertools.count():
        before = lay_out(trial)
        with restrict(trial * 8192):
            contract = audit()
        assert contract.result in ("success", "failed"), contract
        changes.append(check(trial, before))
        if contract.result == "success":
            break
        assert contract.instruction and trial < 200, contract
    with Runtime() as runtime:
        assert runtime.verify().result == "success", runtime.verify()
    return changes


@contextmanager
def full_disk(room):
    ballast = Path("ballast")
    with ballast.open("wb", buffering=0) as file:
        with suppress(OSError):
            while True:
                file.write(bytes(2**20))
        file.truncate(max(0, file.tell() - room))
    yield
    ballast.unlink()


@contextmanager
def size_limit(room):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_FSIZE, before)


if __name__ == "__main__":
    _, folder, how = sys.argv
    if how == "disk":
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=12m", "tmpfs", folder], check=True)
    os.chdir(folder)
    Path("segue.toml").touch()
    print(*with_ever_more_room(full_disk if how == "disk" else size_limit))
