import services


def test_a_history_lives_in_s3(rig, stored, judged, need, tmp_path_factory):
    need("weed")
    history = ("--history", "s3://bucket/benchmarks")
    base = rig.commit()
    files = [stored({f"b{at}": 100}, base) for at in range(4)]
    with services.object_store(tmp_path_factory.mktemp("s3")) as variables:
        rig.variables = {name: value for name, value in rig.variables.items() if not name.startswith("AWS_")}
        rig.variables |= variables | {"no_proxy": "127.0.0.1", "NO_PROXY": "127.0.0.1"}
        assert [one.wait().status for one in [rig.start("publish", file, *history) for file in files]] == [0] * 4
        assert rig("publish", *files, *history).stdout.count("Already there") == 4
        found = judged("compare", "main", stored({"b0": 300}, rig.commit()), *history, status=1)
        assert (found["b0"]["verdict"], found["b0"]["base_commit"]) == ("regressed", base)
        assert "4 series over 1 commit" in rig("report", *history).stdout
        refused = rig("publish", files[0], *history, status=1, variables={"AWS_SECRET_ACCESS_KEY": "wrong"})
        assert "The history s3://bucket/benchmarks cannot be used" in refused.stderr and "403" in refused.stderr
