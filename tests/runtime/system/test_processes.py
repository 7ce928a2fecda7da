"""Running a command with a time limit."""

import subprocess
import sys

import psutil
import pytest

from segue.runtime.system import processes
from tests.support import wait_for

CHILD = """
import os, subprocess, sys, time
sleep = [sys.executable, "-c", "import time; time.sleep(600)"]
print(subprocess.Popen(sleep, start_new_session={detached}).pid, flush=True)
"""


def python(script, **options):
    return processes.run([sys.executable, "-S", "-c", script], **{"timeout": 60, **options})


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_command_that_is_slow_to_read_gets_all_its_input():
    script = "import sys, time; time.sleep(0.1); print(len(sys.stdin.read())); sys.exit(3)"
    done = python(script, input=b"x" * 10**6)
    assert (done.returncode, done.stdout.strip()) == (3, b"1000000")


def test_the_time_limit_kills_a_child_that_left_the_process_group():
    with pytest.raises(subprocess.TimeoutExpired) as raised:
        python(CHILD.format(detached=True) + "time.sleep(600)", timeout=2)
    wait_for(lambda: is_gone(int(raised.value.stdout)))


def test_the_children_of_a_killed_command_are_killed_and_not_waited_for():
    done = python(CHILD.format(detached=False) + "os.kill(os.getpid(), 9)")
    assert done.returncode == -9
    wait_for(lambda: is_gone(int(done.stdout)))


def test_what_a_command_leaves_in_the_background_lives_on(monkeypatch):
    monkeypatch.setattr(processes, "_GRACE", 0.5)
    left = psutil.Process(int(python(CHILD.format(detached=False)).stdout))
    assert not is_gone(left.pid)
    left.kill()
