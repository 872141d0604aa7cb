# A campaign's study beyond single tasks: price, importance, machines, other campaigns, claims.


rule importance:
    """Which features each task's forest relies on, and whether multiplexing explains it."""
    input:
        examples="results/{dataset}/work/examples.parquet",
        executions="results/{dataset}/work/executions.parquet",
        axes="results/{dataset}/work/axes.json",
        code=code_of("importance"),
    output:
        table="results/{dataset}/tables/importance.csv",
    log:
        "results/{dataset}/logs/importance.log",
    benchmark:
        "results/{dataset}/logs/importance.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(1000, 50),
        runtime=120,
    params:
        settings=find.fitted_tasks,
    script:
        "../scripts/importance.py"


rule across_machines:
    """Train on each machine and score on each, on the configurations and counters they share."""
    input:
        examples="results/{dataset}/work/examples.parquet",
        executions="results/{dataset}/work/executions.parquet",
        axes="results/{dataset}/work/axes.json",
        code=code_of("across_machines"),
    output:
        machines="results/{dataset}/tables/machines.csv",
        machine_folds="results/{dataset}/tables/machine_folds.csv",
        machine_matrix="results/{dataset}/tables/machine_matrix.csv",
        tests="results/{dataset}/work/machines/comparisons.csv",
    log:
        "results/{dataset}/logs/across_machines.log",
    benchmark:
        "results/{dataset}/logs/across_machines.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(1000, 50),
        runtime=240,
    params:
        settings=find.fitted_tasks,
    script:
        "../scripts/across_machines.py"


rule new_machine:
    """Train on a few benchmarks of the new machine, random or chosen, and score on the rest."""
    input:
        examples="results/{dataset}/work/examples.parquet",
        axes="results/{dataset}/work/axes.json",
        code=code_of("new_machine"),
    output:
        table="results/{dataset}/tables/new_machine.csv",
    log:
        "results/{dataset}/logs/new_machine.log",
    benchmark:
        "results/{dataset}/logs/new_machine.tsv"
    wildcard_constraints:
        dataset=find.datasets("campaign"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(1000, 50),
        runtime=120,
    params:
        settings=find.fitted_tasks,
    script:
        "../scripts/new_machine.py"


rule compare_campaigns:
    """Set each task beside its `compare_with`, with the constant's change beside the model's."""
    input:
        # Not read: it has this run again when the data set is marked as synthetic.
        runs="results/{dataset}/work/runs.parquet",
        tasks=find.compared("results/{dataset}/tasks/{task}/tasks.csv"),
        predictions=find.compared("results/{dataset}/tasks/{task}/predictions.csv"),
        code=code_of("compare_campaigns"),
    output:
        table="results/{dataset}/tables/campaign_change.csv",
        tests="results/{dataset}/work/campaigns/comparisons.csv",
    log:
        "results/{dataset}/logs/compare_campaigns.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=find.compared_tasks,
    script:
        "../scripts/compare_campaigns.py"


rule noise:
    """How far repeated runs differ on each machine."""
    input:
        executions="results/{dataset}/work/executions.parquet",
        axes="results/{dataset}/work/axes.json",
        code=code_of("noise"),
    output:
        table="results/{dataset}/tables/noise.csv",
    log:
        "results/{dataset}/logs/noise.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/noise.py"


rule price:
    """The profiling runs and core-hours of every rung, beside its error."""
    input:
        examples="results/{dataset}/work/examples.parquet",
        executions="results/{dataset}/work/executions.parquet",
        axes="results/{dataset}/work/axes.json",
        accuracy="results/{dataset}/tables/accuracy.csv",
        comparisons=find.for_tasks("results/{dataset}/tasks/{task}/comparisons.csv"),
        code=code_of("price"),
    output:
        table="results/{dataset}/tables/price.csv",
    log:
        "results/{dataset}/logs/price.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=find.fitted_tasks,
    script:
        "../scripts/price.py"


rule claims:
    """Each claim of the ARCHER2 study beside what the tests find here."""
    input:
        tasks="results/{dataset}/tables/tasks.csv",
        accuracy="results/{dataset}/tables/accuracy.csv",
        comparisons="results/{dataset}/tables/comparisons.csv",
        precision="results/{dataset}/tables/precision.csv",
        price="results/{dataset}/tables/price.csv",
        code=code_of("claims"),
    output:
        table="results/{dataset}/tables/claims.csv",
    log:
        "results/{dataset}/logs/claims.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/claims.py"
