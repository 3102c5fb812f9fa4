# Where and how a job runs does not change its result, so that is given as resources, which rerun nothing.
rule train:
    input:
        planned(NETWORK, "inputs"),
    output:
        NETWORK,
    log:
        "results/shared/logs/train/{key}.log",
    benchmark:
        "results/shared/benchmarks/train/{key}.tsv"
    priority: 1
    conda:
        "../envs/scatterfill.yaml"
    threads: training_threads
    resources:
        gpu=gpus,
        launcher=launcher,
        device=settings.device,
        cap=str(settings.memory_mb),
        pause=str(settings.checkpoint_seconds),
        mem_mb=memory(NETWORK),
        runtime=minutes(NETWORK),
    params:
        script=script("train"),
        job=planned(NETWORK, "json"),
        source=provenance,
    shell:
        "{resources.launcher} {params.script:q} {params.job:q} {output:q} --shards '{input}'"
        " --code {params.source} --device {resources.device} --memory_mb {resources.cap}"
        " --checkpoint_seconds {resources.pause} 2>&1 | tee {log:q}"


rule evaluate:
    input:
        planned(SCORES, "inputs"),
    output:
        directory(SCORES),
    log:
        "results/shared/logs/evaluate/{key}.log",
    benchmark:
        "results/shared/benchmarks/evaluate/{key}.tsv"
    conda:
        "../envs/scatterfill.yaml"
    resources:
        device="cpu" if settings.device == "cpu" else "auto",
        mem_mb=memory(SCORES),
        runtime=minutes(SCORES),
    params:
        script=script("evaluate"),
        job=planned(SCORES, "json"),
        source=planned(SCORES, "source"),
    shell:
        "python {params.script:q} {params.job:q} {output:q} --device {resources.device} >{log:q} 2>&1"


rule publish_model:
    input:
        planned(MODEL, "inputs"),
    output:
        MODEL,
    log:
        "results/{study}/logs/publish_model/{experiment}/{network}.log",
    localrule: True
    conda:
        "../envs/scatterfill.yaml"
    shell:
        "(cp {input:q} {output:q}.partial && mv {output:q}.partial {output:q}) 2>{log:q}"
