from crossrig_tasks.benchmark.measure.progress import SamplingProgress


def test_the_estimate_uses_each_benchmarks_own_time_once_it_is_known():
    progress = SamplingProgress({"quick": 3, "slow": 3, "failing": 3}, print)
    progress.took("quick", 2, ended=False)
    assert str(progress) == "[1/9] samples, roughly 16.0s left"
    progress.took("slow", 20, ended=False)
    progress.took("failing", 1, ended=True)
    assert str(progress) == "[3/7] samples, about 44.0s left"
