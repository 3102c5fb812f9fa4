"""Time and peak memory of each feature through the API, the command line and the workflow, at 1× and 10× the size.

`interfaces.py [SECTION ...]` runs all sections or the named ones, in a scratch folder. Each command is a new process.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml
from timing import outlines, paper_shapes, seconds

import scatterfill
from scatterfill.measurement.noise import add_noise

# A child inherits its parent's peak memory, so a small process stands in between.
WATCHER = """import os, resource, sys
failed = os.system(sys.argv[1])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(bool(failed))"""


def run(command):
    """The seconds, and the megabytes of the largest process."""
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-S", "-c", WATCHER, command], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - start, int(done.stdout.split()[-1]) / 1e3


def report(feature, interface, size, taken, peak=None):
    print(f"| {feature} | {interface} | {size} | {taken:.1f} | {round(peak) if peak else ''} |", flush=True)


def timed(feature, interface, size, command):
    report(feature, interface, size, *run(command))


def api(code):
    return f'python -c "import glob, numpy as np, scatterfill as sf; {code}"'


def workflow(arguments, **settings):
    study = {"train_size": 8000, "test_size": 200, "methods": {"nearest": {}}, "experiments": {"one": {}}}
    top = {key: settings.pop(key) for key in ("shard_size", "ranks", "memory_mb") if key in settings}
    Path("config.yaml").write_text(
        yaml.safe_dump({"study": "s", "device": "cpu", "studies": {"s": study | settings}} | top)
    )
    return f"scatterfill workflow {arguments}"


def longest_job(rule):
    """The seconds and megabytes of a rule's longest job, from Snakemake's own records, which are then removed."""
    folder = Path("results/shared/benchmarks", rule)
    records = [np.genfromtxt(file, names=True, delimiter="\t") for file in folder.rglob("*.tsv")]
    shutil.rmtree(folder)
    return max((float(record["s"]), float(record["max_rss"])) for record in records)


def commands():
    run("scatterfill simulate kite --k 5 -o kite.npz")  # Numba compiles once
    timed("`--help`", "command", "", "scatterfill --help")
    for k, directions in (5, 90), (50, 900):
        size, options = f"k = {k}, {directions}²", f"k={k}, directions={directions}"
        flags = f"--k {k} --directions {directions}"
        timed("simulate a kite", "command", size, f"scatterfill simulate kite {flags} -o kite.npz")
        timed("simulate a square", "API", size, api(f"sf.simulate('square', {options})"))
        timed("convert", "command", size, "scatterfill convert kite.npz -o kite.mat")
        timed("image, direct", "command", size, "scatterfill image kite.npz -o image.png")
        timed("image, factorization", "API", size, api("sf.image(sf.load('kite.npz'), 'factorization')"))
    for count in 2000, 20_000:
        np.save("curves.npy", outlines(paper_shapes(count)))
        timed("simulate_many", "API", f"{count:,}", api("sf.simulate_many(np.load('curves.npy'), k=5, tol=1e-6)"))


def retrieval():
    rng = np.random.default_rng(0)
    for name, directions in [*((f"{index}", 90) for index in range(10)), ("large", 284)]:
        curve, half = outlines(paper_shapes(11))[int(name.replace("large", "10"))], directions // 2
        msr = scatterfill.simulate(curve * [1.3, 0.8] + 1, k=5, directions=directions).msr
        data = np.full_like(msr, np.nan)
        data[:half, half:] = add_noise(msr[:half, half:].ravel(), 0.01, rng).reshape(half, half)
        np.savez(f"data{name}.npz", msr=data, k=5)
    timed("retrieve, first call", "command", "45²", "scatterfill retrieve data0.npz -o out.npz")
    timed("retrieve, cached", "command", "45²", "scatterfill retrieve data1.npz -o out.npz")
    timed("retrieve, cached", "API", "45²", api("sf.retrieve('data1.npz')"))
    timed("retrieve, cached", "command", "10 files", "scatterfill retrieve data?.npz -o out")
    timed("retrieve, new mask", "command", "142²", "scatterfill retrieve datalarge.npz -o out.npz")
    timed("retrieve, cached", "command", "142²", "scatterfill retrieve datalarge.npz -o out.npz")


def far_fields(count=50_000, rounds=3):
    """The best of several rounds."""
    parts = np.split(outlines(paper_shapes(count)), count // 2000)

    def bare():
        for part in parts:
            scatterfill.simulate_many(part, k=5, tol=1e-6)  # so few shapes get one core

    def rule(size, ranks):
        run("rm -rf results; sync")
        run(workflow("--cores 2 --until far_fields", train_size=size, shard_size={"train": size}, ranks=ranks))
        return longest_job("far_fields")

    report("simulate_many, without start-up", "API", f"{count:,}", *seconds(bare, rounds=rounds))
    cases = (count // 10, 2), (count, 1), (count, 2)
    results = [[rule(*case) for case in cases] for _ in range(rounds)]
    for (size, ranks), records in zip(cases, zip(*results, strict=True), strict=True):
        report(f"far-field rule, ranks: {ranks}", "workflow", f"{size:,}", *min(records))


def studies():
    run("rm -rf results")
    methods = {"compact": {"epochs": 8}, "refined": {}}
    timed("from nothing to the errors below", "workflow", "8,000", workflow("--cores 2", methods=methods, noise=[0]))
    print(Path("results/s/tables/headline.md").read_text())
    for size in 100_000, 1_000_000:
        timed("dry run", "workflow", f"{size:,}", workflow("-n", train_size=size, methods=methods))


def streaming():
    """Needs 13 GB of disk."""
    for size in 20_000, 200_000:
        settings = {"train_size": size, "memory_mb": 50, "methods": {"compact": {"epochs": 2}}}
        run(workflow("--cores 2 --until train", **settings))
        report("train 2 epochs, `memory_mb: 50`", "workflow", f"{size:,}", *longest_job("train"))


if __name__ == "__main__":
    sections = {section.__name__: section for section in (commands, retrieval, far_fields, studies, streaming)}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["XDG_CACHE_HOME"] = scratch
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        print("| Feature | Interface | Size | Seconds | Peak MB |\n" + "|---" * 5 + "|")
        for name in sys.argv[1:] or sections:
            sections[name]()
