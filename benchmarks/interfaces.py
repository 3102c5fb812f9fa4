"""Time and peak memory of each feature through the API, the command line and the workflow, at 1× and 10× the size.

`interfaces.py [SECTION ...]` runs all sections or the named ones, in a scratch folder. Each command is a new process.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import yaml
from timing import outlines, paper_shapes

import scatterfill
from scatterfill.measurement.noise import add_noise

ONE_CORE = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def timed(feature, interface, size, command, **environment):
    """Memory is that of the largest process."""
    start = time.perf_counter()
    with Path("log").open("w") as log:
        process = subprocess.Popen(command, shell=True, stdout=log, stderr=log, env=os.environ | environment)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(Path("log").read_text())
    seconds = time.perf_counter() - start
    if feature:
        print(f"| {feature} | {interface} | {size} | {seconds:.1f} | {usage.ru_maxrss / 1e3:.0f} |", flush=True)
    return seconds


def api(code):
    return f'python -c "import glob, numpy as np, scatterfill as sf; {code}"'


def workflow(arguments, **settings):
    study = {"train_size": 8000, "test_size": 200, "methods": {"nearest": {}}, "experiments": {"one": {}}}
    top = {key: settings.pop(key) for key in ("shard_size", "ranks", "memory_mb") if key in settings}
    Path("config.yaml").write_text(
        yaml.safe_dump({"study": "s", "device": "cpu", "studies": {"s": study | settings}} | top)
    )
    return f"scatterfill workflow {arguments}"


def job_records(rule, column):
    """From Snakemake's own benchmark files, oldest first."""
    files = sorted(Path("results/shared/benchmarks", rule).rglob("*.tsv"), key=lambda file: file.stat().st_mtime)
    return {str(file): float(np.genfromtxt(file, names=True, delimiter="\t")[column]) for file in files}


def commands():
    timed(None, "", "", "scatterfill simulate kite --k 5 -o kite.npz")  # Numba compiles once
    timed("`--help`", "command", "", "scatterfill --help")
    for k, directions in (5, 90), (50, 900):
        size, options = f"k = {k}, {directions}²", f"k={k}, directions={directions}"
        timed(
            "simulate a kite",
            "command",
            size,
            f"scatterfill simulate kite --k {k} --directions {directions} -o kite.npz",
        )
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


def far_fields(count=50_000):
    np.save("shapes.npy", paper_shapes(count))
    bare = (
        "from scatterfill.inversion.problem import solver_for; from scatterfill.study.config import Setup; import time;"
    )
    bare += (
        "s = solver_for(Setup().acquisition()); c = np.load('shapes.npy'); s.far_fields(c[:9], 1e-6); t = time.time();"
    )
    bare += f"[len(s.far_fields(part, 1e-6)) for part in np.split(c, {count // 1000})]; print(time.time() - t)"
    timed(None, "", "", api(bare), **ONE_CORE)
    print(f"| bare solver, no start-up or output | API | {count:,} | {float(Path('log').read_text()):.1f} | |")
    for size, ranks in (count // 10, 2), (count, 1), (count, 2):
        timed(None, "", "", "rm -rf results; sync")
        timed(
            None,
            "",
            "",
            workflow("--cores 2 --until far_fields", train_size=size, shard_size={"train": size}, ranks=ranks),
        )
        seconds, peak = (max(job_records("far_fields", column).values()) for column in ("s", "max_rss"))
        print(f"| far-field rule, ranks: {ranks} | workflow | {size:,} | {seconds:.1f} | {peak:.0f} |", flush=True)


def studies():
    timed(None, "", "", "rm -rf results")
    methods = {"compact": {"epochs": 8}, "refined": {}}
    timed("from nothing to the errors below", "workflow", "8,000", workflow("--cores 2", methods=methods, noise=[0]))
    print(Path("results/s/tables/headline.md").read_text())
    for size in 100_000, 1_000_000:
        timed("dry run", "workflow", f"{size:,}", workflow("-n", train_size=size, methods=methods))


def streaming():
    """Needs 13 GB of disk."""
    for size in 20_000, 200_000:
        settings = {"train_size": size, "memory_mb": 50, "methods": {"compact": {"epochs": 2}}}
        timed(None, "", "", workflow("--cores 2 --until train", **settings))
        seconds, peak = (list(job_records("train", column).values())[-1] for column in ("s", "max_rss"))
        print(f"| train 2 epochs, `memory_mb: 50` | workflow | {size:,} | {seconds:.1f} | {peak:.0f} |", flush=True)


if __name__ == "__main__":
    sections = {section.__name__: section for section in (commands, retrieval, far_fields, studies, streaming)}
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["XDG_CACHE_HOME"] = scratch
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        print("| Feature | Interface | Size | Seconds | Peak MB |\n" + "|---" * 5 + "|")
        for name in sys.argv[1:] or sections:
            sections[name]()
