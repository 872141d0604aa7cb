# What `headroom predict` needs of a study: stored models, and the coverage of their intervals.

from headroom.io.paths import HARDWARE


rule intervals:
    """Give each held-out prediction an interval, and measure how often it covers the true value."""
    input:
        examples="results/{dataset}/work/examples.parquet",
        axes="results/{dataset}/work/axes.json",
        predictions="results/{dataset}/tasks/{task}/predictions.csv",
        code=code_of("intervals"),
    output:
        table="results/{dataset}/tasks/{task}/intervals.csv",
        rows="results/{dataset}/tasks/{task}/prediction_intervals.csv",
    log:
        "results/{dataset}/logs/intervals/{task}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=find.fitted_task,
    script:
        "../scripts/intervals.py"


rule store_model:
    """Store a task's training table, settings and held-out errors. Nothing is fitted here."""
    input:
        examples="results/{dataset}/work/examples.parquet",
        axes="results/{dataset}/work/axes.json",
        predictions="results/{dataset}/tasks/{task}/predictions.csv",
        events=HARDWARE / "events.yaml",
        code=code_of("store_model"),
    output:
        model="results/{dataset}/tasks/{task}/model.json",
    log:
        "results/{dataset}/logs/store_model/{task}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=find.stored_task,
    script:
        "../scripts/store_model.py"
