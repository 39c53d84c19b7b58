import pytest

FETCH = "//models:text-files"


def leftovers(rig):
    return [
        path.name
        for folder in (rig.root / "build", rig.cache / "v1", rig.outside / "hf")
        for path in folder.rglob("*model*.onnx*")
    ]


def test_a_wrong_checksum_fails_and_leaves_nothing(rig, registry):
    registry(files={"model.onnx": "0" * 64})
    for _ in range(2):
        assert "model.onnx from tiny/text has the wrong checksum" in rig("run", FETCH, status=1).stdout
    assert leftovers(rig) == []


def test_a_cut_off_download_fails_and_the_next_run_starts_afresh(rig, registry, hub):
    registry()
    hub.cut_off = True
    assert "Could not download model.onnx from tiny/text" in rig("run", FETCH, status=1).stdout
    assert leftovers(rig) == []
    hub.cut_off = False
    assert rig("run", FETCH).statuses == {FETCH: "ran"}
    assert (rig.root / "build/models/text/files/model.onnx").read_bytes() == (
        hub.folder / "tiny/text/model.onnx"
    ).read_bytes()


def test_a_file_that_the_hub_lacks_is_named(rig, registry):
    registry(files={"absent.json": "0" * 64})
    printed = rig("run", FETCH, status=1).stdout
    assert "Could not download absent.json from tiny/text" in printed
    assert "404" in printed


def test_the_users_proxy_and_token_are_used_and_stay_out_of_the_key(rig, registry, hub):
    registry()
    settings = {"HF_ENDPOINT": "http://hub.invalid", "http_proxy": hub.address, "HF_TOKEN": "hf_secret"}
    assert "100% of" in rig("run", FETCH, variables=settings).stdout
    assert (f"http://hub.invalid/tiny/text/resolve/{'1' * 40}/model.onnx", "Bearer hf_secret") in hub.requests
    hub.requests.clear()
    assert (rig("run", FETCH).statuses, hub.requests) == ({FETCH: "cached"}, [])


@pytest.mark.parametrize("intact", [True, False])
def test_the_users_own_hub_cache_is_used_only_if_it_is_intact(rig, registry, hub, intact):
    registry()
    snapshot = rig.outside / "hf/hub/models--tiny--text/snapshots" / ("1" * 40)
    rig.write(
        {
            f"{snapshot}/{path.name}": path.read_bytes()[: None if intact else 9]
            for path in (hub.folder / "tiny/text").iterdir()
        }
    )
    rig("run", FETCH)
    assert bool(hub.requests) != intact
