"""The workflow under real Slurm daemons, and on a really full disk. These need root: see .ci/run."""

import re

import pytest
from workflows import ROOT, TINY, Checkout, changed

pytestmark = pytest.mark.cluster


def test_slurm_spreads_ranks_over_nodes_and_trains_on_the_gpu_partition(tmp_path):
    checkout = Checkout(tmp_path, changed(changed(TINY, "device", "auto"), "shard_size.train", 128))
    record = '"$@"; status=$?; squeue -h -t all -o "job %k|%P|%D|%T|%m|%l"; exit $status'
    cluster = ["bash", str(ROOT / "tests" / "cluster.sh"), "bash", "-c", record, "-"]
    output = checkout.run("--profile", "slurm", "--config", "device=cpu", prefix=cluster)
    jobs = re.findall(r"^job rule_(train|far_fields|evaluate)\S*?\|(\w+)\|(\d)\|COMPLETED\|", output, re.M)
    assert set(jobs) == {("far_fields", "cpu", "2"), ("train", "gpu", "1"), ("evaluate", "cpu", "1")}
    ranks = set(re.findall(r"rank (\d) of 4 on (n\d)", checkout.logs("far_fields")))
    assert ranks == {("0", "n1"), ("1", "n1"), ("2", "n2"), ("3", "n2")}
    assert "device cpu of n2" in checkout.logs("train")
    assert checkout.files("tiny/metrics.csv")

    # With device: auto the stand-in GPU stops the job, and the retry asks for more.
    for network in checkout.files("shared/networks/*"):
        network.unlink()
    target = str(network.relative_to(tmp_path))
    output = checkout.run(target, "--profile", "slurm", "--retries", "1", prefix=cluster, fails=True)
    assert "was given a GPU" in output
    first, second = sorted((int(mb), time) for mb, time in re.findall(r"\|FAILED\|(\d+)M\|(\S+)", output))
    assert second[0] >= 1.9 * first[0]
    assert int(second[1].split(":")[0]) >= 2 * int(first[1].split(":")[0])


def test_a_full_disk_leaves_no_shard_and_the_next_run_finishes(tmp_path):
    checkout = Checkout(tmp_path, TINY)
    (tmp_path / "results/shared/far_fields").mkdir(parents=True)
    folder = "results/shared/far_fields"
    script = f'mount -t tmpfs -o size=100k none {folder}; "$@"; status=$?; ls {folder}/*train*; exit $status'
    output = checkout.run("--cores", "2", prefix=["unshare", "--mount", "bash", "-c", script, "-"], fails=True)
    assert "No space left on device" in output
    assert not re.search(r"^\d+-\d+\.zarr$", output, re.M)
    checkout.run()
    assert checkout.files("tiny/metrics.csv")
