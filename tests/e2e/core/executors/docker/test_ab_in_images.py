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


def test_a_duet_runs_in_two_containers_if_their_image_has_python(rig, declare, python_image):
    def judged(image):
        sample = json.dumps({"benchmarks": [{"name": "a", "real_time": 5, "cpu_time": 5}]})
        declare(image, speed=(f"echo '{sample}'", "uses: benchmark, format: google-benchmark, duet: true"))
        rig.commit()
        (found,) = json.loads(rig("ab", "--base", "HEAD", "//...", "--threshold=9000%", "--json").stdout)["benchmarks"]
        return found["method"], found["reason"]

    assert judged(python_image) == ("duet", None)
    assert judged(None) == ("pairs", "measured in turns, as a duet needs Linux, and python3 where the task runs")
