import os
import subprocess
import sys
import threading
from contextlib import ExitStack

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossrig.api import Cancel, Cancelled
from crossrig.files.locks import Locks, MachineLocks, open_locks

HOLD = """
import pathlib, sys
from crossrig.files.locks import open_locks
print(open_locks(pathlib.Path(sys.argv[1])).acquire("name"), flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("openers", [1, 2] if sys.platform == "linux" else [1])
@given(
    steps=st.lists(st.tuples(st.integers(0, 1), st.sampled_from("ab"), st.sampled_from(["read", "write", "release"])))
)
def test_a_name_has_one_writer_or_any_number_of_readers(tmp_path_factory, openers, steps):
    """On Linux, two open files of one process conflict as two processes do."""
    path, held = tmp_path_factory.getbasetemp() / "lock", []
    with ExitStack() as files:
        descriptors = [os.open(path, os.O_RDWR | os.O_CREAT) for _ in range(openers)]
        for descriptor in descriptors:
            files.callback(os.close, descriptor)
        users = [Locks(descriptor) for descriptor in descriptors]
        for at, name, action in steps:
            user = users[at % openers]
            if action != "release":
                others = {how for _, its, how in held if its == name}
                free = not others or others == {"read"} == {action}
                assert user.acquire(name, shared=action == "read") == free
                held += [(user, name, action)] if free else []
            elif own := next((one for one in held if one[:2] == (user, name)), None):
                user.release(name)
                held.remove(own)


def test_a_killed_process_gives_up_its_lock(tmp_path):
    command = [sys.executable, "-c", HOLD, tmp_path / "lock"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        assert holder.stdout.readline() == "True\n"
        locks = open_locks(tmp_path / "lock")
        assert not locks.acquire("name", shared=True) and locks.acquire("another")
        holder.kill()
    assert locks.acquire("name")


def test_waiting_is_announced_once_and_ends_with_the_run(tmp_path):
    locks, cancel, announced = open_locks(tmp_path / "lock"), Cancel(), []
    locks.acquire("name")
    threading.Timer(0.05, cancel.request).start()
    with pytest.raises(Cancelled), locks.hold("name", cancel, waiting=lambda: announced.append(True)):
        pytest.fail("it was not free")
    assert announced == [True]


def test_new_work_waits_behind_a_measurement_that_is_waiting(tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSRIG_LOCK_FILE", str(tmp_path / "lock"))
    locks, order = MachineLocks(Cancel()), []

    def start(name, hold):
        waiting = threading.Event()

        def run():
            with hold(waiting.set):
                order.append(name)

        (thread := threading.Thread(target=run)).start()
        assert waiting.wait(30)
        return thread

    with locks.working(print):
        threads = [start("measurement", locks.alone), start("new work", locks.working)]
    for thread in threads:
        thread.join()
    assert order == ["measurement", "new work"]
