"""What is made of profiles, which here come from a plugin's profiler and are fixed."""

import json

import pytest
from playwright.sync_api import expect

import histories

MARKUP = '</script><img src=x onerror="document.title=1"> | `@all` <!-- $data'
PLUGIN = """
    from crossrig.api import hookimpl
    from crossrig_tasks.api import Profiler, bare_program, command_arguments, extend_task

    def describe(work, context):
        command = bare_program(context, f"{__name__}.run", *command_arguments(work.task))
        return [extend_task(work.task, command)]

    @hookimpl
    def crossrig_profilers():
        return [Profiler("listed", lambda work: work.metric == "time", describe)]
"""
PROGRAM = """
    import json, subprocess
    from crossrig_tasks.program_api import Frame, StackSample, report_profile, wrapped_command

    subprocess.run(wrapped_command()[1], check=True)
    costs = json.load(open("costs.json")).items()
    samples = [StackSample([Frame("main"), Frame(name, "lib.c")], cost) for name, cost in costs]
    report_profile(samples, "ns", exact=True)
"""


@pytest.fixture
def costs(rig):
    def write(slow):
        costs = {MARKUP: slow, "steady": 600, "other": 300}
        row = {"name": "a", "real_time": sum(costs.values()), "items_per_second": 1 / slow}
        speed = {"uses": "benchmark", "format": "google-benchmark", "run": ["echo", json.dumps({"benchmarks": [row]})]}
        rig.write(
            {
                "crossrig_plugins/listed/__init__.py": PLUGIN,
                "crossrig_plugins/listed/run.py": PROGRAM,
                "costs.json": json.dumps(costs),
                "tasks.yaml": json.dumps({"tasks": {"speed": speed}}),
                ".gitignore": "__pycache__\n",
            }
        )

    write(100)
    write.first = rig.commit()
    return write


def test_the_terminal_and_the_comment_show_the_cause_as_text(rig, costs):
    costs(400)
    comment = rig.outside / "comment.md"
    printed = rig("ab", "--base=HEAD", ":speed", "--why", f"--markdown={comment}", status=1).stdout
    assert f"100%  100 ns  400 ns  {MARKUP}  lib.c" in printed and "steady" not in printed
    assert "| 100% | 100 ns | 400 ns | `` " + MARKUP.replace("|", r"\|") + " `` | `lib.c` |" in comment.read_text()
    assert not rig.git("status", "--porcelain", "build")


def test_only_what_has_changed_is_profiled_and_only_where_it_has_parts(rig, costs, why):
    assert why(status=0)["speed/a"]["profile"] is None
    forced = why("--why-all", status=0)["speed/a"]
    assert (forced["causes"], forced["profile"]["profiler"]) == ([], "listed")
    costs(400)
    (found,) = why("--metric=items_per_second").values()
    assert found["profile"]["notes"] == ["There is no breakdown of items_per_second"]
    assert 'Did you mean "listed"?' in rig("profile", ":speed", "--profiler=listde", status=2).stderr


def test_bisect_ends_with_its_culprits_causes(rig, costs):
    costs(400)
    culprit = rig.commit()
    costs(410)
    rig.commit()
    found = json.loads(rig("bisect", "--good", costs.first, ":speed", "--json").stdout)
    assert (found["culprit"], [(one["name"], one["head"]) for one in found["causes"]]) == (culprit, [(MARKUP, 400)])
    assert (rig.root / found["profile"]["flame_graph"]).exists()


def test_the_flame_graph_opens_offline_and_can_be_searched_and_zoomed(rig, costs, why, need):
    need("chromium")
    costs(400)
    path, problems = rig.root / why()["speed/a"]["profile"]["flame_graph"], []
    with histories.browser_page() as page:
        page.on("pageerror", problems.append)
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))
        page.goto(path.as_uri())
        frames = page.locator("g.frame")
        slow, steady = (frames.filter(has_text=name) for name in (MARKUP, "steady"))
        expect(steady.locator("rect")).to_have_attribute("fill", "rgb(228, 230, 233)")
        expect(slow.locator("rect")).to_have_attribute("fill", "rgb(244, 119, 108)")
        slow.hover()
        expect(page.locator("#details")).to_have_text(f"{MARKUP} (lib.c): 100 ns → 400 ns, 30.8% of head")
        page.select_option("select", "0")
        page.fill("#search", "STEAD")
        expect(page.locator("#matched")).to_have_text("60.0% matches")
        steady.click()
        expect(frames).to_have_count(3)
        page.click("#reset")
        expect(frames).to_have_count(5)
        expect(page).to_have_title("speed/a")
    assert problems == []


def test_the_verdict_stands_whatever_goes_wrong(rig, costs, why):
    costs(400)
    rig.write({"build": "a script"})
    found = why()["speed/a"]
    assert found["causes"] and "cannot be written to build/profiles" in found["profile"]["notes"][0]
    rig.write({"crossrig_plugins/listed/__init__.py": PLUGIN.replace("work.task, command", "work.tusk, command")})
    found = why()["speed/a"]
    assert found["verdict"] == "regressed" and "tusk" in found["profile"]["notes"][0]
