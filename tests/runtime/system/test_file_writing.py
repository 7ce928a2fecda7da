"""A file that Segue rewrites is wholly old or wholly new, on the disk, at every moment."""

import errno
import os
import struct
import sys
from pathlib import Path

import pytest

from segue import Runtime
from segue.runtime.system import disk
from tests.support import drop_in, write

AGENT = """
    @tool(effect="external")
    def shout(path: Path):
        path.write_text(path.read_text().upper())
"""


@pytest.fixture
def runtime(project):
    with Runtime(project) as opened:
        yield opened


@pytest.fixture
def rewrite(runtime):
    """An approved tool works on a copy, so it is Segue that writes note.txt."""
    drop_in(AGENT)
    write("note.txt", "old")

    def run(path="note.txt"):
        runtime.approve(runtime.call("shout", {"path": path}).id)
        return runtime.call("shout", {"path": path})

    return run


def leftovers():
    return [path.name for path in Path().glob(".segue-*.tmp")]


def test_a_reader_that_has_the_file_open_goes_on_seeing_the_old_bytes(rewrite):
    with Path("note.txt").open() as reader:
        rewrite()
        assert (reader.read(), Path("note.txt").read_text()) == ("old", "OLD")


def test_the_new_bytes_are_on_the_disk_before_they_replace_the_old(rewrite, monkeypatch):
    synced = []

    def fsync(descriptor):
        status = os.fstat(descriptor)
        synced.append((status.st_ino, status.st_size, Path("note.txt").read_text()))

    monkeypatch.setattr(os, "fsync", fsync)
    rewrite()
    assert (Path("note.txt").stat().st_ino, len("OLD"), "old") in synced


def test_a_full_disk_leaves_the_old_bytes_and_says_so(rewrite, monkeypatch):
    def fsync(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    done = rewrite()
    assert (Path("note.txt").read_text(), done.changed, leftovers()) == ("old", [], [])
    assert "note.txt: not written, No space left on device" in done.unverified


def test_a_save_while_the_new_bytes_are_staged_is_kept(rewrite, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: write("note.txt", "saved"))
    done = rewrite()
    assert (Path("note.txt").read_text(), done.changed, leftovers()) == ("saved", [], [])
    assert "changed meanwhile" in done.unverified[0]


@pytest.mark.parametrize("by", ["its mode", "the system"])
def test_a_read_only_file_is_not_replaced(rewrite, monkeypatch, by):
    if by == "its mode":
        Path("note.txt").chmod(0o555)
    else:
        monkeypatch.setattr(os, "access", lambda path, mode: False)
    assert "note.txt: not written, it is read-only" in rewrite().unverified[0]
    assert Path("note.txt").read_text() == "old"


def test_the_mode_is_kept_though_the_owner_cannot_be(rewrite, monkeypatch):
    def chown(*args):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "chown", chown)
    Path("note.txt").chmod(0o750)
    assert rewrite().changed == ["note.txt: modified"]
    assert Path("note.txt").stat().st_mode & 0o777 == 0o750


def test_the_owner_is_kept(rewrite):
    owner = (1234, 4321) if os.geteuid() == 0 else (os.geteuid(), os.getgroups()[-1])
    os.chown("note.txt", *owner)
    rewrite()
    assert (Path("note.txt").stat().st_uid, Path("note.txt").stat().st_gid) == owner


def test_a_link_stays_and_its_target_changes(rewrite):
    Path("link.txt").symlink_to("note.txt")
    rewrite("link.txt")
    assert (Path("link.txt").is_symlink(), Path("note.txt").read_text()) == (True, "OLD")


def test_undo_brings_back_a_deleted_file_with_its_folders(runtime):
    drop_in('import shutil\n@tool(effect="local")\ndef wipe(path: Path): shutil.rmtree("a")')
    write("a/b/c.txt", "deep")
    runtime.undo(runtime.call("wipe", {"path": "a/b/c.txt"}).id)
    assert Path("a/b/c.txt").read_text() == "deep"


def in_place(text):
    Path("note.txt").write_text(text)


def by_rename(text):
    write("note.txt~", text).replace("note.txt")


@pytest.mark.parametrize("save", [in_place, by_rename])
@pytest.mark.parametrize("can_swap", [True, False])
def test_a_save_just_after_the_last_comparison_is_kept(rewrite, monkeypatch, save, can_swap):
    fingerprint, saves = disk.fingerprint, ["saved"]

    def compare_then_save(path, *args):
        found = fingerprint(path, *args)
        if leftovers() and saves:
            save(saves.pop())
        return found

    monkeypatch.setattr(disk, "fingerprint", compare_then_save)
    if not can_swap:
        monkeypatch.setattr(disk, "_renameat2", lambda: None)
    assert (rewrite().changed, Path("note.txt").read_text(), leftovers()) == ([], "saved", [])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux swaps two files")
@pytest.mark.parametrize("save", [in_place, by_rename])
def test_of_two_saves_around_the_swap_the_later_is_kept(rewrite, monkeypatch, save):
    exchange, saves = disk._exchange, ["second", "first"]

    def save_then_swap(*paths):
        save(saves.pop())
        return exchange(*paths)

    monkeypatch.setattr(disk, "_exchange", save_then_swap)
    assert (rewrite().changed, Path("note.txt").read_text(), leftovers()) == ([], "second", [])


def test_files_are_written_where_they_cannot_be_swapped(rewrite, monkeypatch):
    monkeypatch.setattr(disk, "_renameat2", lambda: lambda *args: -1)
    assert (rewrite().changed, Path("note.txt").read_text()) == (["note.txt: modified"], "OLD")


def acl(user):
    """An ACL in the kernel's form, by which `user` may read and write, and the group only read."""
    entries = [(0x01, 6, -1), (0x02, 6, user), (0x04, 4, -1), (0x10, 6, -1), (0x20, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each) for each in entries)


@pytest.mark.skipif(not hasattr(os, "setxattr"), reason="Python sets attributes only on Linux")
@pytest.mark.parametrize("own", [{}, {"system.posix_acl_access": acl(1234), "user.tag": b"red"}])
def test_the_acl_and_attributes_are_the_files_own_and_not_its_folders(rewrite, own):
    for name, value in own.items():
        os.setxattr("note.txt", name, value)
    os.setxattr(".", "system.posix_acl_default", acl(4321))
    assert rewrite().changed == ["note.txt: modified"]
    names = [name for name in os.listxattr("note.txt") if not name.startswith("security.")]
    assert {name: os.getxattr("note.txt", name) for name in names} == own


@pytest.mark.parametrize(("name", "left"), [("user.tag", "old"), ("security.selinux", "OLD")])
def test_an_attribute_that_cannot_be_copied_stops_the_write_unless_it_is_the_systems(
    rewrite, monkeypatch, name, left
):
    def refuse(*args):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "listxattr", lambda path: [name], raising=False)
    monkeypatch.setattr(os, "getxattr", refuse, raising=False)
    rewrite()
    assert Path("note.txt").read_text() == left
