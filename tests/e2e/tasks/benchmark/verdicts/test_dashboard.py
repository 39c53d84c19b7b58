"""`report`, in a real browser."""

import csv
import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

import histories
from checkout import ROOT
from crossrig.testing import Rig
from crossrig_tasks.benchmark.dashboard.page import commit_url_of
from histories import FAILED, Invented, commit_id

AXE = ROOT / "node_modules/axe-core/axe.min.js"
MARKUP = '=1+1</script><img src=x onerror="document.title=1"><!-- $data'
COUNT = 80
SERIES = [
    Invented("net-b1+tuned@x86", steps={10: 0.7, 50: 1.3}),
    Invented("net-b1+default@x86", steps={50: 1.5}, level=2e7),
    Invented("net-b1+tuned@x86", "cloud", level=3e7),
    Invented("net-b8+tuned@x86", level=5e7),
    Invented("net-b8+default@x86", level=9e7),
    Invented("net-b64+tuned@x86", steps={76: FAILED}, level=3e8),
    Invented("zip:two-ago", steps={COUNT - 3: 1.4}),
    Invented("zip:newest", steps={COUNT - 1: 1.4}),
    Invented("zip:reverted", steps={20: 1.5, 30: 1 / 1.5}),
    Invented("zip:nightly", steps={42: 2}, measured=range(0, COUNT, 5)),
    Invented("aa:removed", steps={15: 3}, measured=range(40)),
    Invented("zip:image", steps={60: 1.3}),
    Invented(MARKUP, steps={35: 2}),
]
SUBJECTS = {35: MARKUP, 50: "Unroll less"}
PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True}


def short(at):
    return commit_id(at)[:8]


@pytest.fixture(scope="module")
def dashboard(tmp_path_factory):
    rig = Rig(tmp_path_factory.mktemp("dashboard"))
    histories.invent(
        rig.outside / "history", SERIES, COUNT, SUBJECTS, settings=lambda at: {"environment": f"v{at // 60}"}
    )
    rig.write({"registry.yaml": "version: 1\nhistory: {commit_url: 'https://example.invalid/c/{commit}'}"})
    assert "14 series over 80 commits" in rig("report", "--history", str(rig.outside / "history")).stdout
    return rig.root / "build/results/dashboard.html"


@contextmanager
def opened(path, **settings):
    problems = []
    with histories.browser_page(**settings) as page:
        page.on("pageerror", problems.append)
        page.on("console", lambda message: problems.append(message.text))
        page.on(
            "request", lambda request: request.url.startswith((path.as_uri(), "blob:")) or problems.append(request.url)
        )
        page.goto(path.as_uri())
        yield page
    assert problems == []


@pytest.fixture
def page(dashboard, need, request):
    need("chromium")
    with opened(dashboard, **getattr(request, "param", {})) as page:
        yield page


def view(page, name):
    page.get_by_role("navigation").get_by_text(name).click()
    expect(page).to_have_title(f"{name} · Benchmarks")


def chart_of(page, name):
    view(page, "Series")
    page.get_by_role("link", name=name).click()
    expect(page.locator("#chart")).to_be_visible()


def event_of(page, name):
    return page.locator("article", has_text=name)


def exported(page):
    with page.expect_download() as download:
        page.click("#csv")
    return list(csv.DictReader(download.value.path().read_text().splitlines()))


def test_the_front_page_has_each_change_beside_its_own_commit(page):
    expect(page.locator("#headline")).to_have_text("5 open regressions and 1 failing benchmark.")
    for name, at in {"zip:two-ago": COUNT - 3, "zip:newest": COUNT - 1}.items():
        expect(event_of(page, name).locator("h3")).to_contain_text(f"Suspected regression {short(at)} Change {at}")
        expect(event_of(page, name)).to_contain_text(f"crossrig bisect --good {commit_id(at - 1)[:12]}")
    both = event_of(page, "Unroll less")
    expect(both.locator("h3")).to_have_text(f"Regression {short(50)} Unroll less 2026-06-10")
    expect(both.locator("h3 a")).to_have_attribute("href", f"https://example.invalid/c/{commit_id(50)}")
    expect(both.locator(".changes strong")).to_have_text(
        [re.compile(r"\+(4[89]|5[01])\."), re.compile(r"\+(2[89]|3[01])\.")]
    )
    expect(page.locator("#improved h3")).to_contain_text([short(10)])
    expect(event_of(page, "zip:nightly").locator("h3")).to_contain_text(f"one of 5 commits, {short(41)} to {short(45)}")


def test_what_was_reverted_or_came_with_an_image_is_not_an_open_regression(page):
    expect(page.locator("#mended article")).to_contain_text([f"Mended at {short(30)}"])
    expect(page.locator("#external article")).to_contain_text(["from v0 to v1"])
    expect(page.locator("#regressed")).not_to_contain_text(re.compile("reverted|image"))
    expect(page.locator("#mended .worse")).to_have_count(0)


def test_a_failure_says_since_when_and_why_and_what_was_removed_is_out_of_the_way(page):
    expect(page.locator("#failures")).to_contain_text(f"Since {short(76)}")
    expect(page.locator("#failures")).to_contain_text("exited with status 79")
    expect(page.locator("main")).not_to_contain_text("aa:removed")
    view(page, "Series")
    expect(page.locator("main")).not_to_contain_text("aa:removed")
    page.click("#removed")
    expect(page.locator("tbody tr").last).to_contain_text("aa:removed on desk Removed")
    view(page, "Models")
    expect(page.locator("thead th")).to_have_text(["Runtime", "cloud", "desk"])
    expect(page.locator("tbody tr").last).to_contain_text("failing")
    expect(page.locator(".plot circle")).to_have_count(5)


def test_any_series_share_a_chart_as_they_are_or_over_one_of_them(page):
    view(page, "Series")
    for device in ("desk", "cloud"):
        page.get_by_label(f"Compare net-b1+tuned@x86 on {device}").check()
    page.click("#compare")
    expect(page.locator("#chart [data-line]")).to_have_count(2)
    expect(page.locator("#chart .axes text").first).to_contain_text("ms")
    page.select_option("#relative", label="Over net-b1+tuned@x86 on cloud")
    page.reload()
    expect(page.locator("#chart .axes text").filter(has_text=re.compile("^1×$"))).to_have_count(1)  # noqa: RUF001
    assert len(exported(page)) == 2 * COUNT


def test_any_two_commits_are_compared_in_a_table(page):
    view(page, "Two commits")
    page.select_option("#base", short(48))
    page.select_option("#head", short(52))
    expect(page.locator("tbody tr", has_text="worse").locator("th")).to_have_text(
        ["net-b1+default@x86 on desk", "net-b1+tuned@x86 on desk"]
    )
    nightly = next(row for row in exported(page) if row["name"] == "zip:nightly")
    assert (nightly["base_commit"], nightly["head_commit"]) == (commit_id(45), commit_id(50))


def test_filters_match_or_say_that_nothing_does_and_back_undoes_them(page):
    view(page, "Series")
    rows = page.locator("tbody tr")
    page.select_option("#model", "net")
    page.select_option("#metric", "file_bytes")
    expect(rows).to_contain_text(["170 kB"])
    page.go_back()
    expect(page.locator("#metric")).to_have_value("")
    page.locator("#q").press_sequentially("CLOUD tuned ")
    expect(rows).to_have_count(1)
    page.locator("#q").press_sequentially("x?")
    expect(page.locator("#nothing")).to_contain_text("No series matches")
    page.go_back()
    expect(rows).to_have_count(7)
    expect(page.locator("#q")).to_have_value("")


def test_a_drag_zooms_and_the_zoom_is_in_the_address(page):
    chart_of(page, "zip:reverted")
    dots, box = page.locator("#chart circle"), page.locator("#chart").bounding_box()
    ends = [dots.nth(at).bounding_box()["x"] + 2 for at in (15, 35)]
    page.mouse.move(ends[0], box["y"] + 50)
    page.mouse.down()
    page.mouse.move(ends[1], box["y"] + 50, steps=3)
    page.mouse.up()
    page.reload()
    assert f"from={short(15)}&to={short(35)}" in page.url
    expect(dots).to_have_count(21)
    page.go_back()
    expect(dots).to_have_count(COUNT)


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_on_a_phone_all_fits_a_tap_reads_a_result_and_a_pinch_zooms(page):
    expect(page.locator("#regressed .changes strong").first).to_be_in_viewport()
    for name in ("Two commits", "Models", "Series", "Today"):
        view(page, name)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
    chart_of(page, "zip:reverted")
    page.locator("#chart").scroll_into_view_if_needed()
    dot, address = page.locator("#chart circle").nth(25).bounding_box(), page.url
    x, y = dot["x"] + 2, dot["y"] + 20
    page.touchscreen.tap(x, y)
    expect(page.locator("#readout")).to_contain_text("Change 25")
    assert page.url == address
    browser = page.context.new_cdp_session(page)
    for kind, reach in (("touchStart", 15), ("touchMove", 30), ("touchMove", 60), ("touchEnd", 0)):
        points = [{"x": x + side * reach, "y": y, "id": side + 1} for side in (-1, 1) if reach]
        browser.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(page).to_have_url(re.compile(f"from={short(15)}&to={short(35)}"))


def test_the_keyboard_reaches_everything_and_is_not_trapped(page):
    chart_of(page, "zip:reverted")
    page.focus("#chart")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#readout")).to_contain_text("Change 78")
    page.keyboard.press("+")
    expect(page.locator("#chart circle")).to_have_count(41)
    expect(page.locator("#chart")).to_be_focused()
    expect(page.locator("#readout")).to_contain_text("Change 78")
    stops = page.locator("a[href], button, select, [tabindex='0']").locator("visible=true")
    stops.first.focus()
    for stop in stops.all():
        expect(stop).to_be_focused()
        page.keyboard.press("Tab")


@pytest.mark.parametrize("page", [{}, PHONE | {"color_scheme": "dark"}], indirect=True)
def test_axe_finds_nothing_in_any_view(page, lacking):
    if not AXE.exists():
        lacking("needs axe-core: npm ci")
    page.evaluate(AXE.read_text())
    chart_of(page, "net-b64+tuned")
    for name in ("Chart", "Today", "Series", "Two commits", "Models"):
        view(page, name)
        found = page.evaluate("axe.run()")["violations"]
        assert [(one["id"], one["nodes"][0]["html"]) for one in found] == [], name


def test_names_and_subjects_stay_text_in_the_page_and_in_csv(page):
    expect(event_of(page, "img src").locator("h3")).to_contain_text(MARKUP)
    chart_of(page, MARKUP)
    expect(page.locator("#detail h2")).to_have_text(f"{MARKUP} on desk")
    row = exported(page)[35]
    assert row["name"] == row["subject"] == f"'{MARKUP}"
    assert (page.title(), page.locator("img").count()) == ("Chart · Benchmarks", 0)


def test_a_history_that_is_empty_short_damaged_or_rewritten_gives_a_page_that_says_so(rig, stored, need):
    need("chromium")
    (folder := rig.outside / "history").mkdir()

    def says(words, *options):
        assert words in rig("report", "--history", str(folder), *options).stdout
        with opened(rig.root / "build/results/dashboard.html") as page:
            expect(page.locator("#notes")).to_contain_text(words)
            for link in page.locator("#views a").all():
                link.click()
            for link in page.locator("#views a", has_text="Series").all() + page.locator("tbody a").all()[:1]:
                link.click()

    says("There are no results yet")
    rig("publish", "--history", str(folder), stored({"a": 1}, rig.commit()))
    says("Only one commit has results")
    rig("publish", "--history", str(folder), stored({"a": 1}, lost := rig.commit()))
    rig.git("commit", "--amend", "--allow-empty", "-m", "Rewritten")
    says("1 commit that main lacks, as after a branch is rewritten. They are left out", "--branch=main")
    next(folder.glob(f"results/{lost}/*")).write_text("{")
    says("is damaged")


def test_the_first_releases_history_opens_whole(rig, need):
    need("chromium")
    folder = shutil.copytree(ROOT / "tests/released/v1/stored/history", rig.outside / "history")
    rig("report", "--history", str(folder))
    with opened(rig.root / "build/results/dashboard.html") as page:
        view(page, "Two commits")
        expect(page.locator("#head option")).to_have_count(len(list(folder.glob("results/*"))))
        expect(page.locator("#notes")).to_be_empty()
        assert {"time", "file_bytes", "peak_memory_bytes"} <= {row["metric"] for row in exported(page)}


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
