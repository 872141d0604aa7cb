# A fleet's exports, to samples by day, to the features of each job, node, GPU and metric.
#
# Snakemake cannot see that a large rewritten file has the same content. So the plan names each day's
# output after a key of all that it depends on, and only days without an output get a step.

# What a day's results depend on, beside its plan and the code.
DAY_SETTINGS = ("features", "waste.min_idle_stretch_s")


rule ingest_jobs:
    """Read the job records, or find the jobs in the telemetry, and the device map."""
    input:
        files=find.job_inputs,
        samples=find.samples_with_jobs,
        key=find.pseudonym_key,
        code=code_of("ingest_jobs"),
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
        dataset=find.datasets("fleet"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.jobs_memory,
        runtime=needs.jobs_minutes,
    params:
        settings=find.job_settings,
        stamp=lambda wildcards: study.stamp(find.job_sources(wildcards)),
    script:
        "../scripts/ingest_jobs.py"


rule ingest_telemetry:
    """Store one large file's samples by day, or those of a source's small files that are new."""
    input:
        files=find.batch_inputs,
        code=code_of("ingest_telemetry"),
    output:
        manifest="results/{dataset}/work/samples/{batch}/manifest.json",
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
        mem_mb=needs.batch_memory,
        runtime=needs.batch_minutes,
    params:
        settings=find.batch_settings,
        stamp=lambda wildcards: study.stamp(find.batch(wildcards).files),
    script:
        "../scripts/ingest_telemetry.py"


checkpoint plan_days:
    """Give each job to a day, and key each day by its jobs, samples, settings and code."""
    input:
        jobs="results/{dataset}/work/records.parquet",
        devices="results/{dataset}/work/devices.parquet",
        samples=find.for_batches("results/{dataset}/work/samples/{batch}/manifest.json"),
        code=code_of("plan_days"),
        day_code=code_of("extract_day"),
    output:
        plan=directory("results/{dataset}/work/plan"),
    log:
        "results/{dataset}/logs/plan_days.log",
    benchmark:
        "results/{dataset}/logs/plan_days.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(2000),
        runtime=30,
    params:
        settings=find.settings("timezone", *DAY_SETTINGS),
    script:
        "../scripts/plan_days.py"


rule restore_samples:
    """Read again those of a batch's samples that were not kept, and that a day now needs."""
    input:
        plan="results/{dataset}/work/plan",
        code=code_of("restore_samples"),
    output:
        touch("results/{dataset}/work/restored/{batch}"),
    log:
        "results/{dataset}/logs/restore_samples/{batch}.log",
    benchmark:
        "results/{dataset}/logs/restore_samples/{batch}.tsv"
    wildcard_constraints:
        batch=r"\d+-\w+",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.batch_memory,
        runtime=needs.batch_minutes,
    params:
        settings=find.batch_settings,
    script:
        "../scripts/restore_samples.py"


# It is no input of the days, since Snakemake would compute a day again when its inputs differ.
checkpoint samples_restored:
    """Hold the days back until the samples that they lack are there. Most runs lack none."""
    input:
        find.restored,
    output:
        touch("results/{dataset}/work/restored/all"),
    log:
        "results/{dataset}/logs/samples_restored.log",
    localrule: True


rule extract_day:
    """Features, imbalance and idle time of one large day's jobs."""
    input:
        plan=ancient("results/{dataset}/work/plan"),
        code=code_of("extract_day"),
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
        mem_mb=needs.day_memory,
        runtime=needs.day_minutes,
    params:
        settings=find.settings(*DAY_SETTINGS),
    script:
        "../scripts/extract_day.py"


rule merge_days:
    """Compute the small days, and join all into features.parquet and the jobs' summaries."""
    input:
        days=find.large_days,
        plan="results/{dataset}/work/plan",
        code=code_of("merge_days"),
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
        mem_mb=needs.memory(2000),
        runtime=30,
    params:
        settings=find.settings(*DAY_SETTINGS),
    script:
        "../scripts/merge_days.py"
