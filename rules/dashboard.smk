# A fleet's dashboard, and the same page for single users.


include: "dashboard_lookups.smk"


rule timelines:
    """The costliest jobs' GPUs over time, from the stored samples."""
    input:
        jobs="results/{dataset}/work/jobs.parquet",
        features="results/{dataset}/features.parquet",
        plan="results/{dataset}/work/plan",
        samples=for_batches("results/{dataset}/work/samples/{batch}"),
        code=library("features", "dashboard"),
    output:
        table="results/{dataset}/work/timelines.parquet",
    log:
        "results/{dataset}/logs/timelines.log",
    benchmark:
        "results/{dataset}/logs/timelines.tsv"
    wildcard_constraints:
        dataset=study.pattern("fleet"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=timelines_memory,
        runtime=timelines_minutes,
    params:
        settings=settings("waste", "dashboard"),
    script:
        "../scripts/timelines.py"


rule dashboard:
    """One page to filter the ledger, and to look into any job."""
    input:
        jobs="results/{dataset}/work/jobs.parquet",
        advice="results/{dataset}/tables/advice.csv",
        features="results/{dataset}/features.parquet",
        timelines="results/{dataset}/work/timelines.parquet",
        user_pages=requested_user_pages,
        code=library("dashboard"),
    output:
        page="results/{dataset}/dashboard.html",
    log:
        "results/{dataset}/logs/dashboard.log",
    benchmark:
        "results/{dataset}/logs/dashboard.tsv"
    wildcard_constraints:
        dataset=study.pattern("fleet"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(1500, 1),
        runtime=minutes(10, 0.002),
    params:
        settings=settings(*PAGE_SETTINGS),
    script:
        "../scripts/dashboard.py"


rule user_dashboards:
    """That page for each user, with only their own jobs in it."""
    input:
        jobs="results/{dataset}/work/jobs.parquet",
        advice="results/{dataset}/tables/advice.csv",
        features="results/{dataset}/features.parquet",
        timelines="results/{dataset}/work/timelines.parquet",
        code=library("dashboard"),
    output:
        pages=directory("results/{dataset}/dashboards"),
    log:
        "results/{dataset}/logs/user_dashboards.log",
    benchmark:
        "results/{dataset}/logs/user_dashboards.tsv"
    wildcard_constraints:
        dataset=study.pattern("fleet"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(1500, 1),
        runtime=minutes(30, 0.05),
    params:
        settings=settings(*PAGE_SETTINGS),
    script:
        "../scripts/user_dashboards.py"
