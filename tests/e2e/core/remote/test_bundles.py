import pytest


@pytest.fixture
def bundle(rig, chain):
    rig("run", "//...")
    assert "Exported 2 results" in rig("cache", "export", str(rig.outside / "bundle.tar"), "//b:use").stdout
    return rig.outside / "bundle.tar"


def test_a_bundle_carries_results_until_an_input_changes(rig, chain, bundle, elsewhere, tree):
    (other := elsewhere())("cache", "import", str(bundle))
    assert other("run", "//...").having("cached") == chain and tree(other.root / "a") == tree(rig.root / "a")
    other.write({"a/source": "edited"})
    assert other("run", "//...").having("ran") == chain


def test_it_carries_the_producers_environment_and_tools(rig, elsewhere):
    rig.write({"tasks.yaml": "tasks: {t: {run: maker > out, outputs: [out], tools: [maker], image: base}}"})
    rig.write({"../outside/maker": "#!/bin/sh\necho made"})
    (rig.outside / "maker").chmod(0o755)
    path, bundle = {"PATH": f"{rig.outside}:{rig.variables['PATH']}"}, str(rig.outside / "bundle.tar")
    made = rig("run", ":t", variables=path).tasks["//:t"]
    rig("cache", "export", bundle, variables=path)
    other = elsewhere()
    assert other("run", ":t").statuses == {"//:t": "skipped"}
    other("cache", "import", bundle)
    taken = other("run", ":t").tasks["//:t"]
    assert (taken["status"], taken["environment"], other.read("out")) == ("cached", made["environment"], "made\n")
    assert other("run", ":t", "--force").statuses == {"//:t": "skipped"}
    rig.write({"../outside/maker": "#!/bin/sh\necho newer"})
    other("run", ":t", "--force", variables=path)
    assert (other("run", ":t", variables=path).statuses, other.read("out")) == ({"//:t": "cached"}, "newer\n")


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda data: data[: len(data) // 2], "is not a whole bundle"),
        (lambda data: data.replace(b"\n1400000\n", b"\n1400001\n"), "does not have its digest"),
        (lambda data: data.replace(b'{"schema":1', b'{"schema":2', 1), "Upgrade crossrig"),
        (lambda data: b"", "is not a whole bundle"),
    ],
)
def test_a_damaged_bundle_adds_nothing(chain, bundle, elsewhere, spoil, said):
    bundle.write_bytes(spoil(bundle.read_bytes()))
    assert said in (other := elsewhere())("cache", "import", str(bundle), status=2).stderr
    assert other("run", "//...").having("ran") == chain


def test_an_entry_that_would_write_elsewhere_is_left_out(bundle, elsewhere):
    bundle.write_bytes(bundle.read_bytes().replace(b"a/out/large", b"a/../../big"))
    assert "not a plain relative path" in (other := elsewhere())("cache", "import", str(bundle)).stderr
    assert other("run", "//...").having("ran") == {"//a:make"}
