# A fleet's dashboard, and the same page for single users.


rule timelines:
    """The costliest jobs' GPUs over time, from what the days kept of all jobs."""
    input:
        jobs="results/{dataset}/work/jobs.parquet",
        # It is written once work/days/ holds the current days, and no others.
        merged="results/{dataset}/features.parquet",
        code=code_of("timelines"),
    output:
        table="results/{dataset}/work/timelines.parquet",
    log:
        "results/{dataset}/logs/timelines.log",
    benchmark:
        "results/{dataset}/logs/timelines.tsv"
    wildcard_constraints:
        dataset=find.datasets("fleet"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(1500, 1),
        runtime=30,
    params:
        settings=find.settings("waste", "dashboard"),
    script:
        "../scripts/timelines.py"


rule dashboard:
    """One page to filter the ledger, and to look into any job."""
    input:
        jobs="results/{dataset}/work/jobs.parquet",
        advice="results/{dataset}/tables/advice.csv",
        features="results/{dataset}/features.parquet",
        timelines="results/{dataset}/work/timelines.parquet",
        audits=find.for_batches("results/{dataset}/work/audit/telemetry-{batch}.parquet"),
        matched="results/{dataset}/work/audit/samples.parquet",
        user_pages=find.user_pages,
        code=code_of("dashboard"),
    output:
        page="results/{dataset}/dashboard.html",
    log:
        "results/{dataset}/logs/dashboard.log",
    benchmark:
        "results/{dataset}/logs/dashboard.tsv"
    wildcard_constraints:
        dataset=find.datasets("fleet"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(1500, 1),
        runtime=needs.minutes(10, 0.002),
    params:
        settings=find.settings(
            "name", "description", "timezone", "waste", "notices", "dashboard", "synthetic"
        ),
    script:
        "../scripts/dashboard.py"


rule user_dashboards:
    """That page for each user, with only their own jobs, and one script and style for all."""
    input:
        jobs="results/{dataset}/work/jobs.parquet",
        advice="results/{dataset}/tables/advice.csv",
        features="results/{dataset}/features.parquet",
        timelines="results/{dataset}/work/timelines.parquet",
        audits=find.for_batches("results/{dataset}/work/audit/telemetry-{batch}.parquet"),
        matched="results/{dataset}/work/audit/samples.parquet",
        code=code_of("user_dashboards"),
    output:
        pages=directory("results/{dataset}/dashboards"),
    log:
        "results/{dataset}/logs/user_dashboards.log",
    benchmark:
        "results/{dataset}/logs/user_dashboards.tsv"
    wildcard_constraints:
        dataset=find.datasets("fleet"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(1500, 1),
        runtime=needs.minutes(30, 0.05),
    params:
        settings=find.settings(
            "name", "description", "timezone", "waste", "notices", "dashboard", "synthetic"
        ),
    script:
        "../scripts/user_dashboards.py"
