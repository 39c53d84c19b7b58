"""The gate, and the comment. GitHub itself cannot be started here, so a server stands in for its three calls."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest


@pytest.mark.parametrize(
    ("results", "fault"),
    [
        ({}, None),
        ({"test": "failure"}, '"test" ended as failure'),
        ({"test": "cancelled"}, '"test" ended as cancelled'),
        ({"test": "skipped"}, '"test" was planned, and never ran'),
        ({"test": None}, "waits for no such job"),
        ({"benchmark": "failure"}, '"benchmark" ended as failure'),
        ({"setup": "failure", "test": "skipped"}, "Nothing was planned"),
    ],
)
def test_the_gate_fails_when_anything_required_failed_or_never_ran(rig, results, fault):
    results = {"setup": "success", "test": "success", "benchmark": "skipped"} | results
    needs = {name: {"result": result, "outputs": {}} for name, result in results.items() if result}
    needs["setup"]["outputs"]["plan"] = json.dumps({"stages": {"test": {}}})
    result = rig("ci", "gate", variables={"NEEDS": json.dumps(needs)}, status=int(bool(fault)))
    assert (fault or "has passed") in result.stdout


def test_a_gate_that_is_told_nothing_does_not_pass(rig):
    assert "toJSON(needs)" in rig("ci", "gate", status=2).stderr


class Comments(BaseHTTPRequestHandler):
    def do_GET(self):
        assert urlsplit(self.path).path == "/repos/team/repo/issues/7/comments"
        page = int(parse_qs(urlsplit(self.path).query)["page"][0])
        self.answer(200, self.server.comments[100 * (page - 1) : 100 * page])

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.headers["Authorization"] != "Bearer writer":
            return self.answer(403, {})
        if self.command == "POST":
            self.server.comments.append({"id": len(self.server.comments), "user": {"type": "Bot"}} | body)
        else:
            self.server.comments[int(self.path.removeprefix("/repos/team/repo/issues/comments/"))] |= body
        return self.answer(200, {})

    do_PATCH = do_POST

    def answer(self, status, content):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_):
        pass


def test_a_pull_request_has_one_comment_that_is_updated_in_place(rig):
    rig.write({"event.json": '{"pull_request": {"number": 7}}'})
    with ThreadingHTTPServer(("127.0.0.1", 0), Comments) as server:
        server.comments = [{"id": at, "body": "<!-- crossrig -->\n", "user": {"type": "User"}} for at in range(120)]
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        rig.variables |= {"GITHUB_API_URL": f"http://127.0.0.1:{server.server_port}", "GITHUB_REPOSITORY": "team/repo"}
        rig.variables |= {"GITHUB_EVENT_PATH": "event.json", "GITHUB_STEP_SUMMARY": "summary.md"}
        for text, token in (("one", "writer"), ("two", "writer"), ("three", "a-forks")):
            rig.write({"comment.md": text})
            result = rig("ci", "comment", "comment.md", variables={"GITHUB_TOKEN": token})
        server.shutdown()
    assert [one["body"] for one in server.comments[119:]] == ["<!-- crossrig -->\n", "<!-- crossrig -->\ntwo"]
    assert "may not comment" in result.stderr and rig.read("summary.md") == "onetwothree"
