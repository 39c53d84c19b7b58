"""Redirects, busy servers and S3's refusals. nginx gives each answer, S3's as its documentation has them."""

import hashlib
import io
import os
import random
import time
from contextlib import ExitStack
from email.utils import formatdate

import pytest

import services
from crossrig.model.remote_store import Unavailable
from crossrig.remote.http import HttpStore
from crossrig.remote.object_store import ObjectStore

KEYS = {"AWS_ACCESS_KEY_ID": "test-id", "AWS_SECRET_ACCESS_KEY": "test-key", "AWS_ALLOW_HTTP": "true"}
CONTENT = random.Random(0).randbytes(3_000_000)


@pytest.fixture
def serve(need, tmp_path_factory, monkeypatch):
    """Starts nginx with more configuration, and gives its address and its folder."""
    need("nginx")
    for name in [name for name in os.environ if name.startswith(("AWS_", "CROSSRIG_REMOTE_"))]:
        monkeypatch.delenv(name)
    for name, value in (KEYS | {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}).items():
        monkeypatch.setenv(name, value)
    with ExitStack() as servers:

        def start(more="", login=None):
            folder = tmp_path_factory.mktemp("nginx")
            return servers.enter_context(services.webdav(folder, login, more)).removesuffix("/cache"), folder

        yield start


def put(store, name="cas/a"):
    store.put(name, io.BytesIO(CONTENT), len(CONTENT))


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_followed_with_the_whole_body_and_the_login(serve, monkeypatch, status):
    monkeypatch.setenv("CROSSRIG_REMOTE_LOGIN", "ci:pass-1234")
    moved = f"location ~ ^/old/(.*) {{ add_header Retry-After 9999; return {status} /cache/$1; }}"
    address, folder = serve(moved, "ci:pass-1234")
    put(store := HttpStore(f"{address}/old", 10))
    assert (folder / "cache/cas/a").read_bytes() == b"".join(store.get("cas/a")) == CONTENT
    assert store.has("cas/a") and not store.has("cas/b")


def test_a_redirect_to_another_server_does_not_take_the_login_there(serve, monkeypatch):
    monkeypatch.setenv("CROSSRIG_REMOTE_TOKEN", "token-1234")
    there, folder = serve("if ($http_authorization) { return 400; }")
    here, _ = serve(f"location ~ ^/old/(.*) {{ return 307 {there}/cache/$1; }}")
    put(HttpStore(f"{here}/old", 10))
    assert (folder / "cache/cas/a").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("place", "said"), [("/old/again", "too many redirects"), ("ftp://127.0.0.1/", "cannot be used")]
)
def test_a_redirect_that_leads_nowhere_is_an_error(serve, place, said):
    address, _ = serve(f"location /old/ {{ return 307 {place}; }}")
    with pytest.raises(Unavailable, match=said):
        put(HttpStore(f"{address}/old", 10))


def busy(status, retry_after):
    """Until the file `ready` exists."""
    header = f"add_header Retry-After '{retry_after}' always;" if retry_after else ""
    return f"{header} if (!-f $document_root/ready) {{ return {status}; }}"


@pytest.mark.parametrize(
    ("status", "retry_after", "least"),
    [(503, "2", 2), (429, "2", 2), (503, "<date>", 50), (503, "soon", 0.1), (502, None, 0.1), (504, None, 0.1)],
)
def test_a_busy_server_is_asked_again_when_it_says(serve, monkeypatch, status, retry_after, least):
    if retry_after == "<date>":
        retry_after = formatdate(time.time() + 100, usegmt=True)
    address, folder = serve(busy(status, retry_after))
    store, waits = HttpStore(f"{address}/cache", 200), []
    with monkeypatch.context() as patch:
        patch.setattr(time, "sleep", lambda seconds: (waits.append(seconds), (folder / "ready").touch()))
        put(store)
        (folder / "ready").unlink()
        assert store.has("cas/a")
        (folder / "ready").unlink()
        assert b"".join(store.get("cas/a")) == CONTENT
    assert len(waits) == 3 and min(waits) >= least


@pytest.mark.parametrize(("retry_after", "waited"), [("3600", []), ("4", [4, 4]), ("0", [0.1, 0.2, 0.4, 0.8])])
def test_the_waits_for_a_busy_server_stay_within_the_timeout(serve, monkeypatch, retry_after, waited):
    address, waits = serve(busy(503, retry_after))[0], []
    with monkeypatch.context() as patch, pytest.raises(Unavailable, match="status 503"):
        patch.setattr(time, "sleep", waits.append)
        HttpStore(f"{address}/cache", 10).has("ac/a")
    assert waits == waited


def test_no_content_is_a_miss_as_it_is_to_bazel(serve):
    store = HttpStore(f"{serve('location /empty/ { return 204; }')[0]}/empty", 10)
    assert not store.has("ac/a")
    with pytest.raises(FileNotFoundError):
        next(store.get("ac/a"))


def bucket(code):
    """What S3 answers about an absent object, to a user who may read and write objects but not list them."""
    return f"""
        add_header x-amz-request-id 1 always; add_header ETag '"1"' always;
        error_page 404 = @absent; location @absent {{ return 403 '<Error><Code>{code}</Code></Error>'; }}
    """


@pytest.mark.parametrize("scheme", ["s3", "http"])
def test_an_absent_object_in_a_bucket_that_may_not_be_listed_is_a_miss(rig, chain, elsewhere, serve, scheme):
    address, folder = serve(bucket("AccessDenied"))
    rig.variables |= KEYS | {"AWS_ENDPOINT": address}
    # nginx cannot take an upload in parts, and this is still large enough to be asked about first.
    rig.write({"a/tasks.yaml": rig.read("a/tasks.yaml").replace("1500000", "50000")})
    remote = f"--remote-cache={'s3://cache' if scheme == 's3' else f'{address}/cache'}"
    first = rig("run", "//...", remote)
    assert first.having("ran") == chain and "warning" not in first.stdout
    assert (folder / "cache/cas" / hashlib.sha256((rig.root / "a/out/large").read_bytes()).hexdigest()).exists()
    assert elsewhere()("run", "//...", remote).having("cached") == chain


@pytest.mark.parametrize("code", ["SignatureDoesNotMatch", "InvalidAccessKeyId"])
def test_a_wrong_key_is_no_miss(serve, monkeypatch, code):
    monkeypatch.setenv("AWS_ENDPOINT", serve(bucket(code))[0])
    store = ObjectStore("s3://cache", 10)
    for ask in (lambda: store.has("ac/a"), lambda: next(store.get("ac/a"))):
        with pytest.raises(Unavailable, match=rf"403 Forbidden \({code}\)"):
            ask()


def test_an_ordinary_servers_refusal_is_no_miss(serve):
    with pytest.raises(Unavailable, match="status 403"):
        HttpStore(f"{serve('deny all;')[0]}/cache", 10).has("ac/a")


ECHO = "$http_authorization $http_x_amz_security_token"


@pytest.mark.parametrize("status", [400, 403, 404])
@pytest.mark.parametrize("page", [f"<Error><Code>Refused</Code><Message>{ECHO}</Message></Error>", f"Refused {ECHO}"])
def test_no_error_repeats_a_page_that_echoes_the_request(serve, monkeypatch, status, page):
    monkeypatch.setenv("AWS_ENDPOINT", serve(f"return {status} '{page}';")[0])
    monkeypatch.setenv("AWS_SESSION_TOKEN", "test-token")
    store = ObjectStore("s3://cache", 10)
    for ask in (lambda: store.names("ac"), lambda: next(store.get("ac/a")), lambda: store.put("a", io.BytesIO(), 0)):
        with pytest.raises((Unavailable, FileNotFoundError)) as raised:
            ask()
        assert [word for word in ("Signature", "Credential", "test-") if word in str(raised.value)] == []


def test_the_history_does_not_repeat_such_a_page(rig, serve):
    rig.variables = {name: value for name, value in rig.variables.items() if not name.startswith("AWS_")}
    rig.variables |= KEYS | {"AWS_SESSION_TOKEN": "test-token", "no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}
    rig.variables["AWS_ENDPOINT"] = serve(f"return 403 'Refused {ECHO}';")[0]
    said = rig("report", "--history", "s3://cache", status=1).stderr
    assert "The history s3://cache cannot be used" in said and said.rstrip().endswith("403 Forbidden")
