# Each task: leave-one-application-out predictions, their statistics, and learning curves.


rule fit_task:
    """Predict every held-out application with each model and rung, then score and compare them."""
    input:
        examples="results/{dataset}/work/examples.parquet",
        axes="results/{dataset}/work/axes.json",
        executions=find.for_kind("campaign", "results/{dataset}/work/executions.parquet"),
        code=code_of("fit_task"),
    output:
        predictions="results/{dataset}/tasks/{task}/predictions.csv",
        accuracy="results/{dataset}/tasks/{task}/accuracy.csv",
        by_application="results/{dataset}/tasks/{task}/accuracy_by_application.csv",
        comparisons="results/{dataset}/tasks/{task}/comparisons.csv",
    log:
        "results/{dataset}/logs/fit_task/{task}.log",
    benchmark:
        "results/{dataset}/logs/fit_task/{task}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(1000, 50),
        runtime=needs.minutes(120, 2),
    params:
        settings=find.fitted_task,
    script:
        "../scripts/fit_task.py"


rule learning_curves:
    """Refit on smaller training sets."""
    input:
        examples="results/{dataset}/work/examples.parquet",
        axes="results/{dataset}/work/axes.json",
        executions=find.for_kind("campaign", "results/{dataset}/work/executions.parquet"),
        code=code_of("learning_curves"),
    output:
        curve="results/{dataset}/tasks/{task}/learning_curve.csv",
        tests="results/{dataset}/tasks/{task}/learning_curve_tests.csv",
    log:
        "results/{dataset}/logs/learning_curves/{task}.log",
    benchmark:
        "results/{dataset}/logs/learning_curves/{task}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(1000, 50),
        runtime=needs.minutes(240, 2),
    params:
        settings=find.task,
    script:
        "../scripts/learning_curves.py"


rule seed_spread:
    """Refit the first model under other seeds, to see which digits of its error are stable."""
    input:
        examples="results/{dataset}/work/examples.parquet",
        axes="results/{dataset}/work/axes.json",
        predictions="results/{dataset}/tasks/{task}/predictions.csv",
        code=code_of("seed_spread"),
    output:
        table="results/{dataset}/tasks/{task}/precision.csv",
    log:
        "results/{dataset}/logs/seed_spread/{task}.log",
    benchmark:
        "results/{dataset}/logs/seed_spread/{task}.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(1000, 50),
        runtime=needs.minutes(240, 2),
    params:
        settings=find.task,
    script:
        "../scripts/seed_spread.py"


rule describe_task:
    """Say what a task predicts and on how many rows, without fitting anything."""
    input:
        examples="results/{dataset}/work/examples.parquet",
        axes="results/{dataset}/work/axes.json",
        code=code_of("describe_task"),
    output:
        task="results/{dataset}/tasks/{task}/tasks.csv",
        audit="results/{dataset}/work/audit/task-{task}.parquet",
    log:
        "results/{dataset}/logs/describe_task/{task}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=find.labelled_task,
    script:
        "../scripts/describe_task.py"
