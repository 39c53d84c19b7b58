import hashlib
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import msgspec
import pytest

import services
from crossrig.cache.entry import decode_entry, encode_entry


@pytest.fixture
def nginx(need, elsewhere, rig):
    need("nginx")
    rig.variables["CROSSRIG_REMOTE_LOGIN"] = "ci:pass-1234"
    with services.webdav(rig.outside, "ci:pass-1234") as address:
        yield address


@pytest.fixture
def s3(need, elsewhere, rig, tmp_path_factory):
    need("weed")
    with services.object_store(tmp_path_factory.mktemp("s3")) as variables:
        rig.variables |= variables
        yield "s3://bucket/cache"


@pytest.fixture
def folder(rig, elsewhere):
    return f"file://{rig.outside}/cache"


@pytest.mark.parametrize("server", ["nginx", "s3", "folder"])
def test_a_second_checkout_executes_nothing(request, rig, chain, elsewhere, tree, server):
    remote = f"--remote-cache={request.getfixturevalue(server)}"
    first = rig("run", "//...", remote)
    assert first.having("ran") == chain and "warning" not in first.stdout
    second = (other := elsewhere())("run", "//...", remote)
    assert second.having("cached") == chain and "made" in second.stdout
    assert tree(other.root / "a") == tree(rig.root / "a") and other.read("b/out") == rig.read("b/out")
    assert other("run", "//...").having("cached") == chain
    if server != "folder":
        wrong = {"CROSSRIG_REMOTE_LOGIN": "ci:wrong-5678", "AWS_SECRET_ACCESS_KEY": "wrong-5678"}
        refused = elsewhere()("run", "//...", remote, variables=wrong)
        assert refused.having("ran") == chain and refused.stdout.count("The remote cache") == 1
        assert "wrong-5678" not in refused.stdout + refused.stderr + json.dumps(refused.summary)


def test_files_that_nothing_reads_are_not_downloaded(rig, chain, elsewhere, nginx):
    rig("run", "//...", "--remote-cache", nginx)
    assert elsewhere()("run", "//b:use", "--remote-cache", nginx).having("cached") == chain
    large = hashlib.sha256((rig.root / "a/out/large").read_bytes()).hexdigest()
    requests = (rig.outside / "requests").read_text()
    assert f"PUT /cache/cas/{large}" in requests and f"GET /cache/cas/{large}" not in requests


@pytest.mark.parametrize("damage", [None, "removed", "forged"])
def test_many_small_results_come_in_a_few_requests_or_else_one_by_one(rig, elsewhere, nginx, damage):
    tasks = {f"t{at}": {"run": f"echo made {at} > out{at}", "inputs": [], "outputs": [f"out{at}"]} for at in range(120)}
    rig.write({"tasks.yaml": json.dumps({"tasks": tasks})})
    other = elsewhere()
    rig("run", "//...", "--remote-cache", nginx)
    for listed in (rig.outside / "cache/ac").iterdir() if damage else ():
        result = json.loads(listed.read_bytes())
        for digest in (file["digest"] for file in result["outputFiles"] if file["path"] == "pack"):
            if damage == "forged":
                forged = (rig.outside / "cache/cas" / digest["hash"]).read_bytes().replace(b"made", b"fake")
                digest["hash"] = hashlib.sha256(forged).hexdigest()
                (rig.outside / "cache/cas" / digest["hash"]).write_bytes(forged)
            else:
                digest["hash"] = "0" * 64
        listed.write_text(json.dumps(result))
    before = (rig.outside / "requests").read_text().count("GET ")
    restored = other("run", "//...", "--remote-cache", nginx)
    assert len(restored.having("cached")) == 120 and "warning" not in restored.stdout
    assert [other.read(f"out{at}") for at in range(120)] == [f"made {at}\n" for at in range(120)]
    assert ((rig.outside / "requests").read_text().count("GET ") - before >= 360) == bool(damage)


def test_read_only_uploads_nothing_and_a_later_writer_offers_its_local_hits(rig, chain, elsewhere, nginx):
    rig("run", "//...", "--remote-cache", nginx, "--remote-read-only")
    rig("run", "//...", variables={"CROSSRIG_REMOTE_CACHE": nginx, "CROSSRIG_REMOTE_READ_ONLY": "true"})
    assert "PUT" not in (rig.outside / "requests").read_text()
    assert rig("run", "//...", "--remote-cache", nginx).having("cached") == chain
    assert elsewhere()("run", "//...", "--remote-cache", nginx, "--remote-read-only").having("cached") == chain


def test_a_password_in_the_address_is_refused_and_not_repeated(rig, chain):
    said = rig("run", "//...", "--remote-cache", "http://ci:pass-1234@127.0.0.1:1", status=2).stderr
    assert "CROSSRIG_REMOTE_LOGIN" in said and "pass-1234" not in said
    assert "must start with one of: http://" in rig("run", "//...", "--remote-cache", "cache", status=2).stderr


class Faulty(BaseHTTPRequestHandler):
    """It serves a folder, except for the objects of one kind."""

    def do_GET(self):
        server, name = self.server, "/".join(self.path.split("/")[-2:])
        fault = server.fault if name.startswith(server.kind) else None
        server.faults.append(fault)
        if fault == "stall":
            server.ended.wait()
        path = server.folder / name
        content = path.read_bytes() if path.exists() else b""
        with suppress(OSError):
            self.send_response(500 if fault == "500" else 200 if path.exists() else 404)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Last-Modified", self.date_time_string())
            self.send_header("ETag", '"1"')
            self.end_headers()
            self.wfile.write(content[: len(content) // 2] if fault == "cut" else content)

    do_PUT = do_HEAD = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def faulty(folder, fault, kind):
    with ThreadingHTTPServer(("127.0.0.1", 0), Faulty) as server:
        server.folder, server.fault, server.kind, server.ended = folder, fault, kind, threading.Event()
        server.faults = []
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.ended.set()
        server.shutdown()
    assert fault in server.faults


@pytest.mark.parametrize("fault", ["500", "stall", "cut"])
@pytest.mark.parametrize(("scheme", "kind"), [("http", "ac"), ("http", "cas"), ("s3", "cas")])
def test_a_failing_server_costs_one_warning_and_the_tasks_run_here(rig, chain, elsewhere, folder, fault, scheme, kind):
    rig("run", "//...", "--remote-cache", folder)
    with faulty(rig.outside / "cache", fault, kind) as address:
        variables = {"AWS_ENDPOINT": address, "AWS_ALLOW_HTTP": "true", "CROSSRIG_REMOTE_TIMEOUT": "500ms"}
        variables |= {"AWS_ACCESS_KEY_ID": "test-id", "AWS_SECRET_ACCESS_KEY": "test-key"}
        remote = address if scheme == "http" else "s3://bucket"
        result = (other := elsewhere()).start("run", "//...", "--remote-cache", remote, variables=variables).wait(60)
    assert result.having("ran") == chain and other.read("b/out") == rig.read("b/out")
    assert result.stdout.count("warning") == result.stdout.count("The remote cache") == 1


def test_a_server_that_is_not_there_costs_one_warning(rig, chain, elsewhere):
    result = rig("run", "//...", "--remote-cache", f"http://127.0.0.1:{services.free_port()}")
    assert result.having("ran") == chain and result.stdout.count("cannot be reached") == 1


def rewrite(cache, key, outputs):
    """Give an entry more outputs, with all its digests right."""
    listed = json.loads((cache / "ac" / key).read_bytes())
    own = listed["outputFiles"][0]["digest"]
    entry = decode_entry((cache / "cas" / own["hash"]).read_bytes())
    more = {path: state or entry.outputs["a/out/a é"] for path, state in outputs.items()}
    data = encode_entry(msgspec.structs.replace(entry, outputs=entry.outputs | more))
    own |= {"hash": hashlib.sha256(data).hexdigest(), "sizeBytes": len(data)}
    (cache / "cas" / own["hash"]).write_bytes(data)
    (cache / "ac" / key).write_text(json.dumps(listed))


@pytest.mark.parametrize(
    ("outputs", "reason"),
    [
        ({"<outside>/planted": None}, "not a plain relative path"),
        ({"a/out/../../../outside/planted": None}, "not a plain relative path"),
        ({"a/planted": None}, "not among the task's outputs"),
        ({"a/out/link": "->../../b"}, "leads outside its package"),
        ({"a/out/link": "-><outside>"}, "leads outside its package"),
        ({"a/out/link": "->..", "a/out/next": "->link/.."}, "leads outside its package"),
        ({"a/out/link": "->..", "a/out/link/planted": None}, "lies beneath another"),
        (None, "does not have its digest"),
    ],
)
def test_a_bad_entry_is_rejected_and_then_repaired(rig, chain, elsewhere, folder, tree, outputs, reason):
    key, other = rig("run", "//...", "--remote-cache", folder).tasks["//a:make"]["key"], elsewhere()
    if outputs:
        rewrite(rig.outside / "cache", key, json.loads(json.dumps(outputs).replace("<outside>", str(other.outside))))
    else:
        (rig.outside / "cache/cas" / hashlib.sha256("é\n".encode()).hexdigest()).write_text("e!\n")
    result = other("run", "//...", "--remote-cache", folder)
    assert result.statuses["//a:make"] == "ran" and reason in result.stdout
    assert tree(other.root / "a") == tree(rig.root / "a") and not list(other.root.parent.rglob("planted"))
    assert elsewhere()("run", "//...", "--remote-cache", folder).having("cached") == chain


def test_a_result_that_was_replaced_does_not_come_back_from_its_pack(rig, elsewhere):
    tasks = {
        f"t{n}": {
            "run": f"cat {rig.outside}/v > out{n}",
            "inputs": [],
            "outputs": [f"out{n}"],
            "deps": [f":t{n - 1}"][:n],
        }
        for n in range(12)
    }
    rig.write({"tasks.yaml": json.dumps({"tasks": tasks}), "../outside/v": "bad"})
    other, remote = elsewhere(), f"--remote-cache=file://{rig.outside}/remote"
    rig("run", "//...", remote)
    assert any(b'"pack"' in path.read_bytes() for path in (rig.outside / "remote/ac").iterdir())
    rig.write({"../outside/v": "good"})
    rig("run", ":t11", "--force", remote)
    assert (other("run", "//...", remote).having("ran"), other.read("out11")) == (set(), "good")
