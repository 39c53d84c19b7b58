from clusters import Cluster


def test_a_worker_runs_a_task_with_its_own_engine(rig, declare, engine, tools, tmp_path_factory):
    declare(t=("pwd > out", "outputs: [out]"))
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.add("one", DOCKER_HOST=engine.address)
        without = cluster.variables | {"DOCKER_HOST": f"unix://{rig.outside}/no-engine.sock"}
        task = rig("run", "//p:t", "--executor=dask", "--require-pinned", variables=without).tasks["//p:t"]
    assert (task["status"], task["environment"], rig.read("p/out")) == ("ran", tools, "/workspace/p\n")
    assert rig("run", "//p:t").statuses == {"//p:t": "cached"}
