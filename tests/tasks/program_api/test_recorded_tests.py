"""Real commands under the recorder, and which edits then make them run again."""

import os
import pickle
import subprocess
import sys

import pytest

from crossrig_tasks.program_api.incremental.digest_cache import DigestCache
from crossrig_tasks.program_api.incremental.places import Places
from crossrig_tasks.program_api.incremental.records import Record, Records, load_records, reason_to_run, save_records
from crossrig_tasks.program_api.incremental.selection import Selection
from crossrig_tasks.program_api.incremental.snapshot import Snapshot

# The recorder forks, and waits for any child, so it gets a process of its own.
DRIVER = """
import pickle, sys
from crossrig_tasks.program_api.incremental.places import Places
from crossrig_tasks.program_api.incremental.records import make_record
from crossrig_tasks.program_api.incremental.snapshot import Snapshot
from crossrig_tasks.program_api.tracing.accesses import CannotRecord
from crossrig_tasks.program_api.tracing.recorder import record
snapshot = Snapshot(Places())
try:
    recordings = [record(["sh", "-c", command], None, snapshot.observe, stdout=2) for command in sys.argv[1:]]
    result = [(one, make_record(snapshot, "", one.accesses, [])) for one in recordings]
except CannotRecord as error:
    result = str(error)
pickle.dump(result, sys.stdout.buffer)
"""
PYTHON = f"{sys.executable} -IS -c"
FILES = """
mkdir -p data/deep other; echo 1 > data/a; echo 1 > data/b; echo 1 > other/a; ln -s data link; ln -s data/deep far
cp "$(command -v cat)" interpreter; printf '#!%s/interpreter\\n' "$PWD" > script; chmod +x script
"""


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch, lacking):
    if sys.platform != "linux":
        lacking("needs Linux")
    for variable, name in (("CROSSRIG_ROOT", "root"), ("TMPDIR", "temporary")):
        (tmp_path / name).mkdir()
        monkeypatch.setenv(variable, str(tmp_path / name))
    monkeypatch.setenv("CROSSRIG_TEST_RECORDS", str(tmp_path / "records.json"))
    monkeypatch.chdir(tmp_path / "root")
    shell(FILES)
    return tmp_path / "root"


def shell(command):
    subprocess.run(command, shell=True, check=True)


def recorded(*commands):
    return pickle.loads(subprocess.run([sys.executable, "-c", DRIVER, *commands], stdout=subprocess.PIPE).stdout)


def reason(record):
    return reason_to_run(record, "", Snapshot(Places()))


@pytest.mark.parametrize(
    ("command", "edit", "expected"),
    [
        ("cat data/a", "echo 2 > data/a", "data/a has changed"),
        ("cd data && (cd deep && cat ../a)", "rm data/a", "data/a is gone"),
        ("cat data/deep/../a", "rmdir data/deep", "data/deep is gone"),
        ("cat none/x", "mkdir none", "none is new"),
        ("test -e data/c", "touch data/c", "data/c is new"),
        ("test -s data/a", ": > data/a", "data/a has changed"),
        ("echo data/*", "touch data/c", "data holds other files"),
        ("cat link/a", "ln -sfn other link", "link leads elsewhere"),
        ("cat far/../a", "echo 2 > data/a", "data/a has changed"),
        ("cat /proc/self/cwd/data/a", "echo 2 > data/a", "data/a has changed"),
        ('ln -s "$PWD/data" $TMPDIR/x; cat $TMPDIR/x/a; rm $TMPDIR/x', "echo 2 > data/a", "data/a has changed"),
        ("ln data/a hard; cat hard; rm hard", "echo 2 > data/a", "data/a has changed"),
        ("./script", "echo >> interpreter", "interpreter has changed"),
        ("./script", "chmod -x script", "script has changed"),
        ("mv data/a kept; echo 2 > data/a; mv kept data/a", "echo 2 > data/a", "data/a has changed"),
        ("mkdir made; touch made/x; ls made .; rm -r made", "touch made", "made is new, and 1 more"),
        (f'{PYTHON} \'import os; os.open("a", 0, dir_fd=os.open("data", 0))\'', "rm data/a", "data/a is gone"),
        (f"{PYTHON} 'import threading as t; t.Thread(target=open, args=[\"data/a\"]).start()'", "rm data/a", "gone"),
    ],
)
def test_a_record_holds_until_something_that_the_command_touched_changes(command, edit, expected):
    [(_, record)] = recorded(command)
    shell("echo 2 > data/b; touch data/a")
    assert reason(record) is None
    shell(edit)
    assert reason(record).endswith(expected)


def test_a_static_program_and_an_emulated_one_are_seen(need):
    need("cc", "aarch64-linux-gnu-gcc", "qemu-aarch64")
    shell("""echo 'int open(); int main(int n, char **words) { open(words[1], 0); }' > main.c
        cc -w -static main.c -o static; aarch64-linux-gnu-gcc -w -static main.c -o foreign""")
    [(_, static), (_, emulated)] = recorded("./static data/a", "qemu-aarch64 foreign data/b")
    shell("rm data/a data/b")
    assert (reason(static), reason(emulated)) == ("data/a is gone", "data/b is gone")


def test_fstat_is_not_stopped_but_a_path_with_the_same_flag_is_seen(need):
    need("cc")
    shell("""echo 'int main() { long s[64], before, after; getrusage(0, s); before = s[16];
        for (int n = 0; n < 1000; n++) fstat(1, s);
        getrusage(0, s); after = s[16];
        fstatat(open("data", 0), "a", s, 0x1000); return after - before >= 1000; }' > main.c
        cc -w -std=gnu99 -fpermissive main.c -o main""")  # s[16] is ru_nvcsw, and each stop is a context switch.
    [(recording, record)] = recorded("./main")
    shell("rm data/a")
    assert (recording.status, reason(record)) == (0, "data/a is gone")


def test_a_record_holds_in_another_checkout(root, monkeypatch):
    [(_, record)] = recorded("realpath data/a; ls data; cat link/a; cp data/b $(mktemp)")
    for variable in ("CROSSRIG_ROOT", "TMPDIR"):
        monkeypatch.setenv(variable, str(root.parent / "elsewhere" / variable))
    shell('mkdir -p "$TMPDIR"; mv "$PWD" "$CROSSRIG_ROOT"')
    assert reason(record) is None


def test_statuses_signals_and_leftover_processes_are_as_without_a_tracer(alive, root):
    stopping = "sh -c 'kill -STOP $$; exit 7' & until grep -q '^State:.[tT]' /proc/$!/status; do :; done"
    resuming = "while kill -CONT $! 2>/dev/null && ! grep -q '^State:.Z' /proc/$!/status; do :; done; wait $!"
    commands = ["exit 3", "kill -TERM $$", "yes | head -1", f"{stopping}; {resuming}", "sleep 600 & echo $! > pid"]
    assert [one.status for one, _ in recorded(*commands)] == [3, 143, 0, 7, 0]
    assert not alive(root / "pid")


def test_a_child_starts_with_the_marker_of_its_parent(root):
    [(recording, _)] = recorded("test -e /dev/null/crossrig-marker/one; cat data/a; : < data/b")
    markers = {one.path: (one.marker, one.process) for one in recording.accesses if one.kind == "read"}
    assert (markers[f"{root}/data/a"], markers[f"{root}/data/b"]) == (("one", 1), ("one", 0))


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("mv data moved; mv moved data", "it renames the folder data"),
        (f"{PYTHON} 'import os; os.chroot(\"/\")'", "it calls chroot, so what it reads is not known"),
        (f"{PYTHON} 'from socket import *; socket(AF_UNIX).connect(\"data/a\")'", "it connects to"),
    ],
)
def test_a_command_whose_reads_cannot_all_be_seen_always_runs(command, expected):
    [(_, record)] = recorded(command)
    assert reason(record).startswith(expected)


def test_a_program_that_traces_another_ends_the_recording(need):
    need("gdb")
    assert "uses ptrace itself" in recorded("gdb -nx -batch -ex run true")


def test_tests_that_share_a_written_file_run_together_and_a_new_sharing_is_noticed():
    commands = {"writer": "cat data/a > other/x", "reader": "cat other/x", "lister": "ls other", "alone": "cat data/b"}
    ran = {name: record for name, (_, record) in zip(commands, recorded(*commands.values()), strict=True)}
    shell("rm other/x")
    definitions = dict.fromkeys(commands, "")
    earlier = Selection(definitions, {}, Snapshot(Places())).updated(ran)
    selection = Selection(definitions, earlier, Snapshot(Places()))
    assert selection.reasons == {}
    assert selection.interference({"alone": ran["reader"]}) == ("alone", "writer")

    without_writer = Selection(dict.fromkeys(list(commands)[1:], ""), earlier, Snapshot(Places()))
    assert without_writer.reasons.keys() == {"reader", "lister"}
    shell("echo 2 > data/a")
    assert Selection(definitions, earlier, Snapshot(Places())).reasons == {
        "writer": "data/a has changed",
        "reader": "it shares a fixture or a file with writer",
        "lister": "it shares a fixture or a file with writer",
    }


def test_a_client_runs_with_the_tests_that_serve_and_one_that_serves_itself_is_cached():
    serving = 'from socket import *; server = create_server(("127.0.0.1", 0))'
    commands = {
        "server": f"{PYTHON} '{serving}; create_connection(server.getsockname())'",
        "client": f"{PYTHON} 'from socket import *; socket(AF_UNIX).connect_ex(\"data/a\")'",
    }
    ran = {name: record for name, (_, record) in zip(commands, recorded(*commands.values()), strict=True)}
    assert Selection({"server": ""}, ran, Snapshot(Places())).reasons == {}
    assert Selection(dict.fromkeys(ran, ""), ran, Snapshot(Places())).reasons.keys() == {"server", "client"}


def test_a_path_beside_a_place_is_named_by_the_place_above(root):
    places = Places({"build": f"{root}/out"})
    assert [places.name(f"{root}/{name}") for name in ("out/a", "out+/a")] == ["{build}/a", "{root}/out+/a"]


@pytest.mark.parametrize(
    "damage", ["", "[]", '{"schema": 0}', '{"schema": 2, "dependencies": [], "common": [], "tests": {"a": 1}}']
)
def test_damaged_records_count_as_none(root, damage):
    [(_, record)] = recorded("cat data/a")
    save_records(Records({"a": record, "b": Record("", frozenset(), frozenset("x"), [["case"]], "problem")}))
    assert load_records().tests["a"] == record
    (root.parent / "records.json").write_text(damage)
    assert load_records() == Records()


def test_a_remembered_digest_does_not_outlive_an_edit_that_keeps_size_and_date(root, monkeypatch):
    monkeypatch.setattr("time.time_ns", lambda: 1 << 62)
    cache, before = DigestCache(root / "digests"), os.stat("data/a")
    old = cache.digest("data/a")
    cache.save()
    while os.stat("data/a").st_ctime_ns == before.st_ctime_ns:
        (root / "data/a").write_text("2\n")
        os.utime("data/a", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert DigestCache(root / "digests").digest("data/a") != old
