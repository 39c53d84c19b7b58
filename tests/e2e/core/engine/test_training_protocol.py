import json
import signal

import pytest

COUNT_TO_THREE = """
    step=$(cat "$CROSSRIG_CHECKPOINT/step" 2>/dev/null || echo 0)
    echo "from $step"
    while [ "$step" -lt 3 ]; do
      step=$((step + 1))
      echo "$step" > "$CROSSRIG_CHECKPOINT/step"
      echo "{\\"step\\": $step, \\"loss\\": 0.125}" > "$CROSSRIG_METRICS"
      if [ "$step" = 2 ] && [ ! -e <outside>/waited ]; then touch <outside>/waited; sleep 600; fi
    done
    test -e <outside>/forget || echo trained > model
"""


def declare(rig, **keys):
    task = {"kind": "training", "run": "sh train.sh", "checkpoint": True, "outputs": ["model"], "inputs": ["train.sh"]}
    rig.write({"tasks.yaml": json.dumps({"tasks": {"t": task | keys}}), "train.sh": COUNT_TO_THREE})


def interrupt(rig, number=signal.SIGINT, *options):
    running = rig.start("run", ":t", *options)
    rig.until((rig.outside / "waited").exists)
    running.process.send_signal(number)
    running.wait()


@pytest.mark.parametrize(
    ("number", "options"), [(signal.SIGINT, []), (signal.SIGKILL, []), (signal.SIGINT, ["--sandbox"])]
)
def test_a_checkpoint_survives_an_interruption_and_metrics_reach_the_summary_even_from_the_cache(
    rig, need, number, options
):
    need(*["bwrap"] * len(options))
    declare(rig)
    interrupt(rig, number, *options)
    resumed, again = rig("run", ":t", *options), rig("run", ":t")
    assert "from 2" in resumed.stdout
    assert "step 3, loss 0.125" in resumed.stdout
    assert again.statuses == {"//:t": "cached"}
    assert resumed.tasks["//:t"]["metrics"] == again.tasks["//:t"]["metrics"] == {"step": 3, "loss": 0.125}


def test_a_checkpoint_from_other_settings_is_not_used_and_not_lost(rig):
    declare(rig, env={"RATE": "1"})
    interrupt(rig)
    declare(rig, env={"RATE": "2"})
    printed = rig("run", ":t").stdout
    assert "from 0" in printed
    assert "its checkpoint is from other settings or inputs" in printed
    declare(rig, env={"RATE": "1"})
    assert "from 2" in rig("run", ":t").stdout


def test_a_task_that_forgets_its_output_keeps_its_checkpoint_and_reports_its_metrics(rig):
    declare(rig)
    rig.write({"../outside/waited": "", "../outside/forget": ""})
    assert rig("run", ":t", status=1).tasks["//:t"]["metrics"]["step"] == 3
    (rig.outside / "forget").unlink()
    assert "from 3" in rig("run", ":t").stdout


@pytest.mark.parametrize(
    ("text", "metrics", "warning"),
    [
        ('{"loss": NaN, "step": 1}', {"loss": None, "step": 1}, "reported NaN or infinity for loss"),
        ('{"loss": "low"}', None, '"loss" must be a plain name with a number'),
        ("loss=1", None, "it is not one JSON object"),
        ("[1]", None, "it must be one JSON object"),
        ('{"n": 1' + "0" * 400 + "}", None, "is left out"),
    ],
)
def test_bad_metrics_are_a_warning_and_lose_no_result(rig, text, metrics, warning):
    declare(rig, run='touch model; printf %s "$TEXT" > "$CROSSRIG_METRICS"', env={"TEXT": text})
    result = rig("run", ":t")
    assert (result.tasks["//:t"]["metrics"], warning in result.stdout) == (metrics, True)
    assert rig("run", ":t").statuses == {"//:t": "cached"}
