import json


def test_each_side_runs_its_own_files_in_the_image(rig, declare):
    def report(time):
        sample = json.dumps({"benchmarks": [{"name": "a", "real_time": time}]})
        declare(speed=(f"echo '{sample}'", "uses: benchmark, format: google-benchmark"))

    report(100)
    rig.commit()
    report(200)
    (found,) = json.loads(rig("ab", "--base", "HEAD", "//...", "--json", status=1).stdout)["benchmarks"]
    assert (found["base"], found["head"], "sha256:" in found["environment"]) == (100, 200, True)
