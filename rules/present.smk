rule tabulate:
    input:
        planned(TABLES, "inputs"),
    output:
        report(
            directory(TABLES),
            patterns=["{name}.html"],
            caption="../report/table.rst",
            category="{experiment} ({study})",
            subcategory="tables",
            labels={"table": "{name}"},
        ),
    log:
        "results/{study}/logs/tabulate/{experiment}.log",
    benchmark:
        "results/{study}/benchmarks/tabulate/{experiment}.tsv"
    localrule: True
    conda:
        "../envs/scatterfill.yaml"
    resources:
        mem_mb=memory(TABLES),
        runtime=minutes(TABLES),
    params:
        script=script("write_tables"),
        job=planned(TABLES, "json"),
        source=planned(TABLES, "source"),
    shell:
        "python {params.script:q} {params.job:q} {output:q} >{log:q} 2>&1"


rule summarise:
    input:
        planned(METRICS, "inputs"),
    output:
        metrics=METRICS,
        details="results/{study}/details.csv",
        headline=HEADLINE,
        page=report(
            "results/{study}/tables/headline.html",
            caption="../report/headline.rst",
            category="all methods ({study})",
            labels={"table": "headline"},
        ),
    log:
        "results/{study}/logs/summarise.log",
    benchmark:
        "results/{study}/benchmarks/summarise.tsv"
    localrule: True
    conda:
        "../envs/scatterfill.yaml"
    resources:
        mem_mb=memory(METRICS),
        runtime=minutes(METRICS),
    params:
        script=script("summarise"),
        job=planned(METRICS, "json"),
        source=planned(METRICS, "source"),
    shell:
        "python {params.script:q} {params.job:q} {output.metrics:q} >{log:q} 2>&1"


rule reconstruct:
    input:
        planned(FIGURES, "inputs"),
    output:
        report(
            directory(FIGURES),
            patterns=[".".join(["{name}", settings.plots.format])],
            caption="../report/figure.rst",
            category="{experiment} ({study})",
            subcategory="figures",
            labels={"figure": "{name}"},
        ),
    log:
        "results/{study}/logs/reconstruct/{experiment}.log",
    benchmark:
        "results/{study}/benchmarks/reconstruct/{experiment}.tsv"
    localrule: True
    conda:
        "../envs/scatterfill.yaml"
    resources:
        mem_mb=memory(FIGURES),
        runtime=minutes(FIGURES),
    params:
        script=script("reconstruct"),
        job=planned(FIGURES, "json"),
        source=planned(FIGURES, "source"),
    shell:
        "python {params.script:q} {params.job:q} {output:q} >{log:q} 2>&1"


rule motivate:
    output:
        report(
            directory(MOTIVATION),
            patterns=[".".join(["{name}", settings.plots.format])],
            caption="../report/figure.rst",
            category="motivation ({study})",
            subcategory="figures",
            labels={"figure": "{name}"},
        ),
    log:
        "results/{study}/logs/motivate.log",
    benchmark:
        "results/{study}/benchmarks/motivate.tsv"
    localrule: True
    conda:
        "../envs/scatterfill.yaml"
    resources:
        mem_mb=memory(MOTIVATION),
        runtime=minutes(MOTIVATION),
    params:
        script=script("motivate"),
        job=planned(MOTIVATION, "json"),
        source=planned(MOTIVATION, "source"),
    shell:
        "python {params.script:q} {params.job:q} {output:q} >{log:q} 2>&1"
