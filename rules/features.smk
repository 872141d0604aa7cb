# A fleet's exports, to samples by day, to the features of each job, node, GPU and metric.
#
# Snakemake cannot see that a large rewritten file has the same content. So the plan names each day's
# output after a key of what the day reads, and the day reads its inputs as `ancient`.


include: "features_lookups.smk"


rule ingest_jobs:
    """Read the job records, or find the jobs in the telemetry, and the device map."""
    input:
        files=lambda wildcards: study.job_files(wildcards.dataset),
        key=pseudonym_key,
        code=library("ingest"),
    output:
        jobs="results/{dataset}/work/records.parquet",
        devices="results/{dataset}/work/devices.parquet",
        audit="results/{dataset}/work/audit/jobs.parquet",
        digests="results/{dataset}/work/digests/jobs.json",
    log:
        "results/{dataset}/logs/ingest_jobs.log",
    benchmark:
        "results/{dataset}/logs/ingest_jobs.tsv"
    wildcard_constraints:
        dataset=study.pattern("fleet"),
    conda:
        ENVIRONMENT
    resources:
        # Telemetry that stands in for job records is streamed, as in the next rule.
        mem_mb=lambda wildcards, input, attempt: (
            memory(1000, 30)(wildcards, input, attempt)
            if study[wildcards.dataset]["jobs"]
            else study.memory_mb(study.survey_needs(wildcards.dataset).megabytes, attempt)
        ),
        runtime=lambda wildcards, attempt: (
            30
            if study[wildcards.dataset]["jobs"]
            else attempt * study.survey_needs(wildcards.dataset).minutes
        ),
    params:
        settings=lambda wildcards: study.job_settings(wildcards.dataset),
        stamp=lambda wildcards: study.stamp(study.job_files(wildcards.dataset)),
    script:
        "../scripts/ingest_jobs.py"


rule ingest_telemetry:
    """Read one large file, or a source's small ones, in one pass, and store the samples by day."""
    input:
        files=lambda wildcards: batch(wildcards).files,
        code=library("ingest"),
    output:
        samples=directory("results/{dataset}/work/samples/{batch}"),
        audit="results/{dataset}/work/audit/telemetry-{batch}.parquet",
        digests="results/{dataset}/work/digests/telemetry-{batch}.json",
    log:
        "results/{dataset}/logs/ingest_telemetry/{batch}.log",
    benchmark:
        "results/{dataset}/logs/ingest_telemetry/{batch}.tsv"
    wildcard_constraints:
        batch=r"\d+-\w+",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=lambda wildcards, attempt: study.memory_mb(batch(wildcards).needs.megabytes, attempt),
        runtime=lambda wildcards, attempt: attempt * batch(wildcards).needs.minutes,
    params:
        source=lambda wildcards: batch(wildcards).source,
        timezone=setting("timezone"),
        stamp=lambda wildcards: study.stamp(batch(wildcards).files),
    script:
        "../scripts/ingest_telemetry.py"


checkpoint plan_days:
    """Give each job to a day, and key each day by its jobs and samples."""
    input:
        jobs="results/{dataset}/work/records.parquet",
        devices="results/{dataset}/work/devices.parquet",
        samples=for_batches("results/{dataset}/work/samples/{batch}"),
        code=library("features"),
    output:
        plan=directory("results/{dataset}/work/plan"),
    log:
        "results/{dataset}/logs/plan_days.log",
    benchmark:
        "results/{dataset}/logs/plan_days.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(2000),
        runtime=30,
    params:
        timezone=setting("timezone"),
    script:
        "../scripts/plan_days.py"


rule extract_day:
    """Features, imbalance and idle time of one day's jobs."""
    input:
        plan=ancient("results/{dataset}/work/plan"),
        code=library("features"),
    output:
        day=directory("results/{dataset}/work/days/{day}"),
    log:
        "results/{dataset}/logs/extract_day/{day}.log",
    benchmark:
        "results/{dataset}/logs/extract_day/{day}.tsv"
    wildcard_constraints:
        day=r"\d{4}-\d\d-\d\d-\w+",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=day_memory,
        runtime=day_runtime,
    params:
        features=setting("features"),
    script:
        "../scripts/extract_day.py"


rule merge_days:
    """Join the days into features.parquet, and the summaries that the fleet tables need."""
    input:
        days=planned_days,
        plan="results/{dataset}/work/plan",
        code=library("features"),
    output:
        features="results/{dataset}/features.parquet",
        imbalance="results/{dataset}/work/imbalance.parquet",
        summary="results/{dataset}/work/summary.parquet",
        audit="results/{dataset}/work/audit/samples.parquet",
    log:
        "results/{dataset}/logs/merge_days.log",
    benchmark:
        "results/{dataset}/logs/merge_days.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(2000),
        runtime=30,
    params:
        synthetic=setting("synthetic"),
    script:
        "../scripts/merge_days.py"
