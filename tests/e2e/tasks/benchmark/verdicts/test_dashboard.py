"""`report`, in a real browser."""

import pytest
from playwright.sync_api import expect

import histories
from crossrig_tasks.benchmark.dashboard.page import commit_url_of

MARKUP = '</script><img src=x onerror="document.title=1"><!-- $data'
STEPS = {
    ("alpha-b1+tuned@x86", "desk"): {10: 0.7, 70: 1.25},
    ("alpha-b8+default@x86", "cloud"): {65: 0.8},
    ("alpha-b64+default@x86", "cloud"): {79: 0},
    (f"{MARKUP}-b8+tuned@x86", "cloud"): {0: 0},
    (f"{MARKUP}-b1+default@x86", "desk"): {20: 2},
}


@pytest.fixture
def page(rig, need):
    need("chromium")
    histories.invent(rig.outside / "history", ["alpha", MARKUP], 80, STEPS, {20: MARKUP, 70: "Unroll less"})
    rig.write({"registry.yaml": "version: 1\nhistory: {commit_url: 'https://example.invalid/c/{commit}'}"})
    assert "41 series over 80 commits" in rig("report", "--history", str(rig.outside / "history")).stdout
    path, problems = rig.root / "build/results/dashboard.html", []
    with histories.browser_page() as opened:
        opened.on("pageerror", problems.append)
        opened.on("console", lambda message: problems.append(message.text))
        opened.on("request", lambda request: request.url.startswith(path.as_uri()) or problems.append(request.url))
        opened.goto(path.as_uri())
        yield opened
    assert problems == []


def test_the_overview_leads_to_a_chart_of_what_has_changed(page):
    rows = page.locator("#rows tr")
    expect(rows.locator("td:first-child").nth(2)).to_have_text("alpha-b8+default@x86")
    expect(rows.nth(0)).to_contain_text("failed")
    expect(page.locator("#chart .failures_marks path")).to_have_count(1)
    rows.nth(1).click(position={"x": 20, "y": 10})
    expect(page.locator("#title")).to_have_text("alpha-b1+tuned@x86")
    for marks, number in {"points_marks path": 80, "band_marks path": 3, "steps_marks line": 2}.items():
        expect(page.locator(f"#chart .{marks}")).to_have_count(number)
    expect(page.locator("#chart .settings_marks line")).to_have_count(1)
    expect(page.locator("#chart .role-axis-label").first).to_contain_text(histories.commit_id(70)[:8])
    expect(page.locator("#events li").first).to_contain_text("Unroll less")
    expect(page.locator("#events a").first).to_have_attribute(
        "href", f"https://example.invalid/c/{histories.commit_id(70)}"
    )
    page.reload()
    expect(page.locator("#title")).to_have_text("alpha-b1+tuned@x86")

    expect(page.locator("#curves svg")).to_have_count(4)
    for name, value, left in (("metric", "time", 39), ("device", "desk", 20), ("model", "alpha", 10)):
        page.select_option(f"#{name}", value)
        expect(rows).to_have_count(left)
    expect(page.locator("#curves svg")).to_have_count(1)
    expect(page.locator("#curves .mark-symbol.role-mark path")).to_have_count(10)
    page.fill("#name", "nothing")
    expect(page.locator("#detail")).to_be_hidden()


def test_names_and_subjects_stay_text(page):
    expect(page.locator("#failing")).to_have_text(f"Failed, and never timed: {MARKUP}-b8+tuned@x86 on cloud")
    page.fill("#name", "img src")
    expect(page.locator("#title")).to_have_text(f"{MARKUP}-b1+default@x86")
    expect(page.locator("#events li").last).to_contain_text(MARKUP)
    page.locator("#chart .points_marks path").nth(20).dispatch_event("pointermove")
    expect(page.locator("#vg-tooltip-element")).to_contain_text(MARKUP)
    assert (page.title(), page.locator("img").count()) == ("Benchmarks", 0)


def test_a_branch_has_only_its_own_commits(rig, stored):
    history = ("--history", str(rig.outside / "history"))
    rig("publish", *history, stored({"a": 1}, rig.commit()), stored({"a": 1}, rig.commit()), stored({"b": 1}, "c" * 40))
    assert "2 series over 3 commits" in rig("report", *history).stdout
    assert "1 series over 1 commit: site.html" in rig("report", *history, "--branch", "main~", "-o", "site.html").stdout


@pytest.mark.parametrize(
    "origin", ["git@github.com:a/b.git", "https://me:token@github.com/a/b", "ssh://git@github.com/a/b/"]
)
def test_links_come_from_the_origin_without_its_secrets(origin):
    assert commit_url_of(origin) == "https://github.com/a/b/commit/{commit}"
    assert commit_url_of(origin.replace("github.com", "github.com.example.invalid")) is None
