# Raw inputs: the synthetic data sets, and the public ones at their pinned commits.

import re

from headroom.datasets.fetch import Mirror


rule sample_fleet:
    """Generate the synthetic fleet's exports."""
    input:
        code=code_of("sample_fleet"),
    output:
        sacct="results/sample-fleet/raw/sacct.txt",
        ldms="results/sample-fleet/raw/ldms.tar.gz",
        truth="results/sample-fleet/raw/truth.csv",
    log:
        "results/sample-fleet/logs/sample.log",
    benchmark:
        "results/sample-fleet/logs/sample.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(1500),
        runtime=10,
    script:
        "../scripts/sample_fleet.py"


rule sample_campaign:
    """Generate the synthetic campaign's counter logs."""
    input:
        code=code_of("sample_campaign"),
    output:
        logs="results/sample-campaign/raw/logs.tar.gz",
        truth="results/sample-campaign/raw/truth.csv",
    log:
        "results/sample-campaign/logs/sample.log",
    benchmark:
        "results/sample-campaign/logs/sample.tsv"
    conda:
        ENVIRONMENT
    resources:
        mem_mb=needs.memory(1000),
        runtime=10,
    script:
        "../scripts/sample_campaign.py"


# The digest fixes the content, so neither an edit of the library nor another mirror fetches again.
# The tarball is the next rule's output, since Snakemake deletes a job's output before it starts.
# `update()` would not do: after a failure it restores the old file and records it as up to date.
rule fetch:
    """Get a public data set unless it is there, on the login node: others often have no network."""
    output:
        checked=temp("downloads/{dataset}.tar.gz.checked"),
    log:
        "results/{dataset}/logs/fetch.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=lambda wildcards: {
            "origin": study[wildcards.dataset].origin,
            "mirror": Mirror(study.config.mirror),
        },
    script:
        "../scripts/fetch.py"


rule keep_download:
    """Give the checked tarball its name."""
    input:
        checked="downloads/{dataset}.tar.gz.checked",
    output:
        tarball="downloads/{dataset}.tar.gz",
    log:
        "results/{dataset}/logs/keep_download.log",
    wildcard_constraints:
        dataset="|".join(re.escape(name) for name, d in study.datasets.items() if d.origin),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        digest=lambda wildcards: study[wildcards.dataset].origin.digest,
    shell:
        "mv {input.checked:q} {output.tarball:q} 2>{log:q}"


# A key that is there is no output, so `--delete-all-output` leaves it.
if not (Path("pseudonyms.key").exists() and Path("pseudonyms.key").stat().st_size):

    rule pseudonym_key:
        """Make the secret behind the pseudonyms, outside results/, unless it is there."""
        output:
            key=update("pseudonyms.key"),
        log:
            "results/pseudonym_key.log",
        localrule: True
        conda:
            ENVIRONMENT
        script:
            "../scripts/pseudonym_key.py"
