"""What is private stays private: secrets that reach an output, and files that others may not read."""

import shutil
import stat

import pytest

SECRET = "correct-horse-battery"


def modes(rig, *paths):
    return [stat.S_IMODE((rig.root / path).stat().st_mode) for path in paths]


@pytest.mark.parametrize("cache", ["true", "false"])
def test_a_secret_in_an_output_is_masked_and_never_stored_in_the_tasks_that_follow(rig, cache):
    rig.write({"tasks.yaml": f"""
        tasks:
          write: {{run: echo $TOKEN > config, secret_env: [TOKEN], inputs: [], outputs: [config], cache: {cache}}}
          pack: {{run: cat config; gzip -kn config, deps: [":write"], inputs: [], outputs: [config.gz]}}
          unpack: {{run: zcat config.gz | tee copy, deps: [":pack"], inputs: [], outputs: [copy]}}
    """})  # fmt: skip
    remote = rig.outside / "remote"
    result = rig("run", "//...", "--logs", "all", "--remote-cache", remote.as_uri(), variables={"TOKEN": SECRET})
    assert result.stdout.count("| ***") == 2 and SECRET not in result.stdout
    assert "config holds a secret, so the result of //:unpack is not cached" in result.stdout
    assert [path for path in (*rig.cache.glob("v1/*/*/*"), *remote.rglob("*")) if path.is_file()] == []
    assert not any(SECRET.encode() in path.read_bytes() for path in rig.root.glob(".crossrig/**/*") if path.is_file())


def test_a_dependent_of_a_task_that_kept_its_secret_is_cached(rig):
    rig.write({"tasks.yaml": """
        tasks:
          fetch: {run: touch got, secret_env: [TOKEN], inputs: [], outputs: [got]}
          use: {run: cat got, deps: [":fetch"], inputs: []}
    """})  # fmt: skip
    rig("run", ":use", variables={"TOKEN": SECRET})
    assert rig("run", ":use", variables={"TOKEN": SECRET}).having("cached") == {"//:fetch", "//:use"}


@pytest.mark.parametrize("way", ["local", "sandbox", "remote"])
def test_outputs_come_back_as_private_as_they_were_made(rig, need, way):
    need(*["bwrap"] * (way == "sandbox"))
    make = "mkdir -m 700 keys; echo key > keys/key; echo in > keys/in; chmod 600 keys/key; echo ro > ro; chmod 444 ro"
    rig.write({"tasks.yaml": f"tasks: {{t: {{run: 'umask 022; {make}', inputs: [], outputs: [keys/*, ro]}}}}"})
    options = {"local": [], "sandbox": ["--sandbox"], "remote": ["--remote-cache", (rig.outside / "remote").as_uri()]}
    rig("run", ":t", *options[way])
    assert modes(rig, "keys", "keys/key", "ro") == [0o700, 0o600, 0o444]
    shutil.rmtree(rig.root / "keys")
    (rig.root / "ro").unlink()
    if way == "remote":
        shutil.rmtree(rig.cache)
    assert rig("run", ":t", *options[way]).statuses == {"//:t": "cached"}
    assert modes(rig, "keys", "keys/key", "ro") == [0o700, 0o600, 0o444]
    readable = [path.read_text() for path in rig.cache.glob("v1/blobs/*/*") if path.stat().st_mode & 0o077]
    assert readable == ["ro\n"]


def test_a_secret_in_a_benchmarks_report_is_masked_in_the_journal(rig):
    rig.write({"bench.sh": """
        echo "{\\"benchmarks\\": [{\\"name\\": \\"$TOKEN\\", \\"real_time\\": 1}]}" > "$CROSSRIG_BENCHMARK_JSON"
    """, "tasks.yaml": """
        tasks: {t: {uses: benchmark, format: google-benchmark, run: sh bench.sh, secret_env: [TOKEN], runs: 1}}
    """})  # fmt: skip
    assert "t/***" in rig("run", ":t", variables={"TOKEN": SECRET}).stdout
    assert not any(SECRET.encode() in path.read_bytes() for path in rig.root.rglob("*") if path.is_file())
