# A fleet's jobs and their telemetry, to utilisation, imbalance, the ledgers, notices and monthly use.

from headroom.io.paths import HARDWARE, sent_notices
from headroom.schema.tables.fleet import job_summaries
from headroom.schema.tables.waste import ledgers


rule fleet_jobs:
    """Join each job's record with what its telemetry shows."""
    input:
        records="results/{dataset}/work/records.parquet",
        summary="results/{dataset}/work/summary.parquet",
        imbalance="results/{dataset}/work/imbalance.parquet",
        hardware=HARDWARE / "gpus.yaml",
        code=code_of("fleet_jobs"),
    output:
        table="results/{dataset}/tables/jobs.csv",
        imbalance="results/{dataset}/tables/imbalance.csv",
        jobs="results/{dataset}/work/jobs.parquet",
        examples="results/{dataset}/work/examples.parquet",
        axes="results/{dataset}/work/axes.json",
        audit="results/{dataset}/work/audit/fleet.parquet",
    log:
        "results/{dataset}/logs/fleet_jobs.log",
    benchmark:
        "results/{dataset}/logs/fleet_jobs.tsv"
    wildcard_constraints:
        dataset=find.datasets("fleet"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(1000, 20),
        runtime=needs.minutes(10, 0.05),
    params:
        settings=find.settings("gpus", "gpu_model", "waste"),
    script:
        "../scripts/fleet_jobs.py"


rule job_summaries:
    """The summaries in schema/tables/fleet.py: utilisation, idle time, gaps and the like."""
    input:
        jobs="results/{dataset}/work/jobs.parquet",
        code=code_of("job_summaries"),
    output:
        [f"results/{{dataset}}/tables/{table.name}.csv" for table in job_summaries()],
    log:
        "results/{dataset}/logs/job_summaries.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=find.settings("waste"),
    script:
        "../scripts/job_summaries.py"


rule imbalance_study:
    """Imbalance over the fleet, its correlations, and the test against shuffled GPUs."""
    input:
        jobs="results/{dataset}/work/jobs.parquet",
        imbalance="results/{dataset}/work/imbalance.parquet",
        features="results/{dataset}/features.parquet",
        code=code_of("imbalance_study"),
    output:
        summary="results/{dataset}/tables/imbalance_summary.csv",
        correlation="results/{dataset}/tables/imbalance_correlation.csv",
        tests="results/{dataset}/tables/imbalance_tests.csv",
        comparisons="results/{dataset}/work/imbalance/comparisons.csv",
        by_job="results/{dataset}/work/imbalance_by_job.parquet",
    log:
        "results/{dataset}/logs/imbalance_study.log",
    benchmark:
        "results/{dataset}/logs/imbalance_study.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(2000, 1),
        runtime=needs.minutes(15, 0.01),
    script:
        "../scripts/imbalance_study.py"


rule waste_ledger:
    """The ledger by period and owner, and how the flagged users move with metric and threshold."""
    input:
        jobs="results/{dataset}/work/jobs.parquet",
        code=code_of("waste_ledger"),
    output:
        [f"results/{{dataset}}/tables/{table.name}.csv" for table in ledgers().values()],
        flags="results/{dataset}/tables/flagged_users.csv",
        sensitivity="results/{dataset}/tables/sensitivity.csv",
    log:
        "results/{dataset}/logs/waste_ledger.log",
    benchmark:
        "results/{dataset}/logs/waste_ledger.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(1000, 20),
        runtime=needs.minutes(10, 0.05),
    params:
        settings=find.settings("waste", "timezone"),
    script:
        "../scripts/waste_ledger.py"


rule notices:
    """Rank users by recoverable hours, draft the notices that are due, and follow up sent ones."""
    input:
        jobs="results/{dataset}/work/jobs.parquet",
        sent=lambda wildcards: list(filter(Path.exists, [sent_notices(wildcards.dataset)])),
        key=find.pseudonym_key,
        code=code_of("notices"),
    output:
        table="results/{dataset}/tables/notices.csv",
        ranking="results/{dataset}/tables/user_ranking.csv",
        follow_up="results/{dataset}/tables/notice_follow_up.csv",
        drafts=directory("results/{dataset}/notices"),
    log:
        "results/{dataset}/logs/notices.log",
    benchmark:
        "results/{dataset}/logs/notices.tsv"
    wildcard_constraints:
        dataset=find.datasets("fleet"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(1000, 10),
        runtime=needs.minutes(10, 0.05),
    params:
        settings=find.settings(
            *("name", "waste", "notices", "timezone", "pseudonymise", "pseudonym_key")
        ),
        stamp=lambda wildcards: study.stamp([str(sent_notices(wildcards.dataset))]),
    script:
        "../scripts/notices.py"


rule usage:
    """What each owner held and used in each month."""
    input:
        jobs="results/{dataset}/work/jobs.parquet",
        code=code_of("usage"),
    output:
        table="results/{dataset}/tables/usage.csv",
    log:
        "results/{dataset}/logs/usage.log",
    benchmark:
        "results/{dataset}/logs/usage.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(1000, 20),
        runtime=needs.minutes(10, 0.05),
    params:
        settings=find.settings("waste", "timezone", "capacity", "energy"),
    script:
        "../scripts/usage.py"


rule monthly_page:
    """One month of that table, on a page to print."""
    input:
        usage="results/{dataset}/tables/usage.csv",
        jobs="results/{dataset}/work/jobs.parquet",
        advice="results/{dataset}/tables/advice.csv",
        audits=find.for_batches("results/{dataset}/work/audit/telemetry-{batch}.parquet"),
        matched="results/{dataset}/work/audit/samples.parquet",
        code=code_of("monthly_page"),
    output:
        page="results/{dataset}/monthly.html",
    log:
        "results/{dataset}/logs/monthly_page.log",
    benchmark:
        "results/{dataset}/logs/monthly_page.tsv"
    wildcard_constraints:
        dataset=find.datasets("fleet"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(1000, 10),
        runtime=needs.minutes(10, 0.05),
    params:
        settings=find.settings(
            *("name", "description", "synthetic", "timezone", "qos"),
            *("waste", "capacity", "energy", "monthly"),
        ),
    script:
        "../scripts/monthly_page.py"
