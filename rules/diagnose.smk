# Rooflines, the classifier with its explanations, and advice.

from headroom.io.paths import HARDWARE
from headroom.schema.tables.classifier import OF_CLASSIFY, OF_EXPLAIN

ROOFLINE_KEYS = [
    f"diagnosis.{key}" for key in ("efficient_at", "ingredients", "proxies", "unused", "max_rows")
]


rule campaign_roofline:
    """Each configuration against its roof, and the rows that a classifier can learn from."""
    input:
        rows="results/{dataset}/work/examples.parquet",
        axes="results/{dataset}/work/axes.json",
        events=HARDWARE / "events.yaml",
        code=code_of("roofline"),
    output:
        table="results/{dataset}/tables/roofline.csv",
        summary="results/{dataset}/tables/roofline_summary.csv",
        roles="results/{dataset}/tables/classifier_features.csv",
        labelled="results/{dataset}/work/labelled.parquet",
        audit="results/{dataset}/work/audit/roofline.parquet",
    log:
        "results/{dataset}/logs/roofline.log",
    wildcard_constraints:
        dataset=find.datasets("campaign"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=find.settings("machines", *ROOFLINE_KEYS),
    script:
        "../scripts/roofline.py"


rule fleet_roofline:
    """Each job against its roof, and the rows that a classifier can learn from."""
    input:
        rows="results/{dataset}/work/jobs.parquet",
        peaks=HARDWARE / "gpu-peaks.yaml",
        code=code_of("roofline"),
    output:
        table="results/{dataset}/tables/roofline.csv",
        summary="results/{dataset}/tables/roofline_summary.csv",
        roles="results/{dataset}/tables/classifier_features.csv",
        labelled="results/{dataset}/work/labelled.parquet",
        audit="results/{dataset}/work/audit/roofline.parquet",
    log:
        "results/{dataset}/logs/roofline.log",
    benchmark:
        "results/{dataset}/logs/roofline.tsv"
    wildcard_constraints:
        dataset=find.datasets("fleet"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(1000, 15),
        runtime=needs.minutes(10, 0.05),
    params:
        settings=find.settings("diagnosis.min_coverage", "diagnosis.peaks", *ROOFLINE_KEYS),
    script:
        "../scripts/roofline.py"


rule classify:
    """Tell efficient from inefficient on held-out applications, and at a random split."""
    input:
        labelled="results/{dataset}/work/labelled.parquet",
        roles="results/{dataset}/tables/classifier_features.csv",
        code=code_of("classify"),
    output:
        [f"results/{{dataset}}/tables/{table.name}.csv" for table in OF_CLASSIFY],
    log:
        "results/{dataset}/logs/classify.log",
    benchmark:
        "results/{dataset}/logs/classify.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(1000, 20),
        runtime=needs.minutes(15, 20),
    params:
        settings=find.settings("diagnosis.classify", "diagnosis.seed"),
    script:
        "../scripts/classify.py"


rule explain:
    """Explain the forest on held-out rows, and judge the explainers."""
    input:
        labelled="results/{dataset}/work/labelled.parquet",
        roles="results/{dataset}/tables/classifier_features.csv",
        code=code_of("explain"),
    output:
        [f"results/{{dataset}}/tables/{table.name}.csv" for table in OF_EXPLAIN],
    log:
        "results/{dataset}/logs/explain.log",
    benchmark:
        "results/{dataset}/logs/explain.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(1500, 100),
        runtime=needs.minutes(30, 100),
    params:
        settings=find.settings(
            "diagnosis.classify",
            "diagnosis.seed",
            "diagnosis.seeds",
            "diagnosis.rows_explained",
            "diagnosis.explain",
        ),
    script:
        "../scripts/explain.py"


rule campaign_advice:
    """What to try for each configuration."""
    input:
        configurations="results/{dataset}/work/examples.parquet",
        axes="results/{dataset}/work/axes.json",
        roofline="results/{dataset}/tables/roofline.csv",
        events=HARDWARE / "events.yaml",
        code=code_of("campaign_advice"),
    output:
        table="results/{dataset}/tables/advice.csv",
        summary="results/{dataset}/tables/advice_summary.csv",
    log:
        "results/{dataset}/logs/advice.log",
    wildcard_constraints:
        dataset=find.datasets("campaign"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=find.settings("diagnosis.advice"),
    script:
        "../scripts/campaign_advice.py"


rule fleet_advice:
    """What to try for each job."""
    input:
        jobs="results/{dataset}/work/jobs.parquet",
        peaks=HARDWARE / "gpu-peaks.yaml",
        hardware=HARDWARE / "gpus.yaml",
        code=code_of("fleet_advice"),
    output:
        table="results/{dataset}/tables/advice.csv",
        summary="results/{dataset}/tables/advice_summary.csv",
        audit="results/{dataset}/work/audit/advice.parquet",
    log:
        "results/{dataset}/logs/advice.log",
    benchmark:
        "results/{dataset}/logs/advice.tsv"
    wildcard_constraints:
        dataset=find.datasets("fleet"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(1000, 15),
        runtime=needs.minutes(10, 0.05),
    params:
        settings=find.settings(
            "gpus", "diagnosis.advice", "diagnosis.peaks", "diagnosis.min_coverage"
        ),
    script:
        "../scripts/fleet_advice.py"
