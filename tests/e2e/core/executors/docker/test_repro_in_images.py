import json

import pytest

import small_images


@pytest.fixture
def recipe(rig, engine, tmp_path):
    rig.variables["CROSSRIG_BASE_IMAGE"] = small_images.load(engine.api, "mirror/small:1")
    rig.write(
        {
            # Like a package that is upgraded: each build afresh gives another image.
            "docker/env/Dockerfile": f"""
                ARG BASE_IMAGE
                FROM $BASE_IMAGE
                RUN cat /proc/sys/kernel/random/uuid > /{tmp_path.name}
            """,
            "p/tasks.yaml": f"tasks: {{t: {{run: 'cat /{tmp_path.name}; false', image: env}}}}",
        }
    )


def fail_and_record(rig):
    result = rig("run", "//p:t", status=1)
    (rig.outside / "ci.json").write_text(json.dumps(result.summary))
    return rig.read(result.tasks["//p:t"]["log"]), result.summary


def repro(rig, *arguments, status=1, **options):
    return rig("repro", str(rig.outside / "ci.json"), *arguments, status=status, **options)


def test_the_recorded_pin_is_used_though_a_later_one_has_replaced_it(rig, recipe, registry, engine):
    rig("images", "push", "--registry", f"{registry}/repro")
    rig.commit()
    printed, summary = fail_and_record(rig)
    rig("images", "push", "--force")
    rig.commit()
    engine.api.remove_image(engine.api.inspect_image(summary["environments"][0]["reference"])["Id"], force=True)
    result = repro(rig)
    assert f"| {printed}" in result.stdout
    assert "//p:t: failed there, failed here, with the same inputs, variables and environment." in result.stdout


def test_a_recorded_local_image_is_used_while_it_exists_and_otherwise_named_as_different(rig, recipe, engine):
    rig.commit()
    printed, summary = fail_and_record(rig)
    rig("images", "build", "--force")
    assert f"| {printed}" in repro(rig).stdout
    engine.api.remove_image(summary["environments"][0]["reference"])
    result = repro(rig)
    assert f"It ran in {summary['environments'][0]['description']}, and this ran in local image env" in result.stdout


def test_a_file_cannot_choose_an_image_from_elsewhere(rig, recipe, publish, engine):
    rig.commit()
    printed, summary = fail_and_record(rig)
    stranger = publish("stranger", files={"x": b""})
    summary["environments"][0] |= {"pinned": True, "reference": stranger, "description": stranger, "identity": "x"}
    (rig.outside / "ci.json").write_text(json.dumps(summary))
    result = repro(rig)
    assert f"| {printed}" in result.stdout
    assert f"It ran in {stranger}" in result.stdout
    assert "pulling" not in result.stdout


def test_without_an_engine_it_refuses_rather_than_use_the_host(rig, recipe):
    rig.commit()
    fail_and_record(rig)
    result = repro(rig, status=2, variables={"DOCKER_HOST": f"unix://{rig.outside}/none"})
    assert "pass --executor host" in result.stderr
