rule sample_shapes:
    output:
        SHAPES,
    log:
        "results/shared/logs/sample_shapes/{key}/{rows}.log",
    benchmark:
        "results/shared/benchmarks/sample_shapes/{key}/{rows}.tsv"
    localrule: True
    conda:
        "../envs/scatterfill.yaml"
    resources:
        mem_mb=memory(SHAPES),
        runtime=minutes(SHAPES),
    params:
        script=script("sample_shapes"),
        job=planned(SHAPES, "json"),
        source=planned(SHAPES, "source"),
    shell:
        "python {params.script:q} {params.job:q} {output:q} >{log:q} 2>&1"


# `python -m mpi4py` stops all ranks when one fails; otherwise the rest would wait for ever.
rule far_fields:
    input:
        planned(SHARD, "inputs"),
    output:
        directory(SHARD),
    log:
        "results/shared/logs/far_fields/{key}/{rows}.log",
    benchmark:
        "results/shared/benchmarks/far_fields/{key}/{rows}.tsv"
    conda:
        "../envs/scatterfill.yaml"
    threads: settings.ranks
    resources:
        mpi="mpiexec",
        tasks=lambda wildcards, threads: threads,
        mem_mb=memory(SHARD),
        mem_mb_per_cpu=memory(SHARD),  # on Slurm, which would take mem_mb for all ranks of a node
        runtime=minutes(SHARD),
    params:
        script=script("far_fields"),
        job=planned(SHARD, "json"),
        source=planned(SHARD, "source"),
    shell:
        "OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 {resources.mpi} -n {resources.tasks}"
        " python -m mpi4py {params.script:q} {params.job:q} {output:q}"
        " --shapes {input:q} --ranks {resources.tasks} >{log:q} 2>&1"
