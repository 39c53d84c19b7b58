"""A workspace whose right outputs are known, for runs that are killed or that race."""

import hashlib
import json
import random
import time

from crossrig.cache.entry import decode_entry

PACKAGES = 8
RUN = "mkdir -p out/deep; cat source {before} > out/all; seq 30000 | cat out/all - > out/deep/large; ln -s all out/link"


def write_chain(rig, sources):
    for at, text in enumerate(sources):
        before = [f"p{one}" for one in {at // 2, at - 3} if 0 <= one < at]
        task = {"run": RUN.format(before=" ".join(f"../{name}/out/all" for name in sorted(before))), "outputs": ["out"]}
        files = {"tasks.yaml": json.dumps({"tasks": {"t": task | {"deps": [f"//{name}:t" for name in before]}}})}
        for name, content in (files | {"source": f"{at} {text}\n"}).items():
            if not (path := rig.root / f"p{at}" / name).exists() or path.read_text() != content:
                rig.write({f"p{at}/{name}": content})


def check_outputs(rig, sources):
    right, numbers = [], "".join(f"{number}\n" for number in range(1, 30001))
    for at, text in enumerate(sources):
        right.append(f"{at} {text}\n" + "".join(right[one] for one in sorted({at // 2, at - 3}) if 0 <= one < at))
        out = rig.root / f"p{at}/out"
        found = {str(path.relative_to(out)): path.read_text() for path in out.rglob("*") if path.is_file()}
        assert found == {"all": right[at], "link": right[at], "deep/large": right[at] + numbers}, out


def check_cache(cache):
    """Each blob has its digest, and each entry is whole and has its blobs."""
    stored = [path for path in cache.glob("v1/*/??/*") if path.suffix != ".tmp"]
    blobs = {path.name for path in stored if path.parts[-3] == "blobs"}
    for path in stored:
        if path.parts[-3] == "blobs":
            assert hashlib.sha256(path.read_bytes()).hexdigest() == path.name
        else:
            assert blobs.issuperset(decode_entry(path.read_bytes()).blobs())


def clean(result):
    """What a killed task had written cannot be told from a user's file, so it goes to the trash."""
    printed = result.stdout + result.stderr
    assert result.status == 0 and printed.count("warning") == printed.count("to .crossrig/trash/"), printed


def kill_runs(rig, kills, seed=0):
    """Each is killed while it plans, executes, stores or restores. Half are followed by a run that is checked."""
    chance, sources = random.Random(seed), [0] * PACKAGES
    write_chain(rig, sources)
    began = time.monotonic()
    clean(rig("run", "//..."))
    longest = time.monotonic() - began
    while kills:
        sources[chance.randrange(3)] = chance.choice([0, 1, kills])
        write_chain(rig, sources)
        (rig.root / f"p{chance.randrange(PACKAGES)}/out/all").unlink(missing_ok=True)
        running = rig.start("run", "//...")
        time.sleep(chance.uniform(0.3, 1) * longest)
        running.process.kill()
        killed = running.wait().status < 0
        kills, longest = kills - killed, longest * (1.03 if killed else 0.9)
        check_cache(rig.cache)
        if chance.random() < 0.5 or not kills:
            clean(rig("run", "//..."))
            check_outputs(rig, sources)


def race(rigs, rounds):
    """They share the first one's cache, which is pruned hard for as long as they run."""
    for rig in rigs:
        rig.variables["CROSSRIG_CACHE_DIR"] = str(rigs[0].cache)
    for number in range(rounds):
        sources = {rig: [number, at % 2, *[0] * (PACKAGES - 2)] for at, rig in enumerate(dict.fromkeys(rigs))}
        for rig, its in sources.items():
            write_chain(rig, its)
        runs = [rig.start("run", "//...") for rig in rigs]
        while any(running.process.poll() is None for running in runs):
            rigs[0]("cache", "prune", "--max-size", "400kB")
        for result in [running.wait() for running in runs]:
            assert result.status == 0, result.stdout + result.stderr
        for rig, its in sources.items():
            check_outputs(rig, its)
        check_cache(rigs[0].cache)
