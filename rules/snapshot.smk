# Provenance, and the committed snapshot in results/published/.

from headroom.io.paths import PUBLISHED
from headroom.runner.lookups import existing


rule provenance:
    """The digests of the inputs, the versions and the merged config."""
    input:
        jobs=find.for_kind("fleet", "results/{dataset}/work/digests/jobs.json"),
        telemetry=find.for_batches("results/{dataset}/work/digests/telemetry-{batch}.json"),
        runs=find.for_kind("campaign", "results/{dataset}/work/digests/runs.json"),
        pseudonyms=find.pseudonym_inputs,
        code=code_of("provenance"),
    output:
        record="results/{dataset}/provenance.json",
    log:
        "results/{dataset}/logs/provenance.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=lambda wildcards: {"dataset": study[wildcards.dataset]},
    script:
        "../scripts/provenance.py"


rule verify_one:
    """Rebuild one table or figure, and compare it with the published one."""
    input:
        rebuilt="results/{dataset}/{file}",
        published=lambda wildcards: existing([find.published_version(wildcards)]),
        code=code_of("verify_one"),
    output:
        report="results/{dataset}/{file}.verified",
    log:
        "results/{dataset}/logs/verify/{file}.log",
    wildcard_constraints:
        file=r"(tables|figures|tasks)/.+\.(csv|png)",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=lambda wildcards: {"published": find.published_version(wildcards)},
    script:
        "../scripts/verify_one.py"


rule verify_dataset:
    """Compare everything that is published of one data set."""
    input:
        rebuilt=find.snapshot("results"),
        published=lambda wildcards: existing(find.snapshot(PUBLISHED)(wildcards)),
        statuses=find.figures("results/{dataset}/work/figures/{figure}.json"),
        code=code_of("verify_dataset"),
    output:
        report="results/{dataset}/verified",
    log:
        "results/{dataset}/logs/verify.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/verify_dataset.py"


rule verify_paper:
    """Compare the paper's rows of the public study's data sets; for the whole study, its figures too."""
    input:
        rebuilt=rules.paper.input,
        published=sorted(PUBLISHED.glob("paper/*.csv"))
        + sorted(PUBLISHED.glob("paper/plots/*.png")),
        code=code_of("verify_paper"),
    output:
        report="results/paper/paper.verified",
    log:
        "results/paper/logs/verify_paper.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings={"datasets": study.listed},
    script:
        "../scripts/verify_paper.py"


rule verify:
    """Rebuild and compare the published results of the data sets in the config."""
    input:
        expand("results/{dataset}/verified", dataset=study.listed),
        "results/paper/paper.verified",


rule publish_dataset:
    """Replace one data set's snapshot. It is no output, so that no other target can overwrite it."""
    input:
        files=find.snapshot("results"),
        captions="results/{dataset}/figures/captions.md",
        statuses=find.figures("results/{dataset}/work/figures/{figure}.json"),
        code=code_of("publish_dataset"),
    output:
        done=temp("results/{dataset}/work/published"),
    log:
        "results/{dataset}/logs/publish.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/publish_dataset.py"


rule publish_paper:
    """Replace the published paper, if the config is the whole study."""
    input:
        files=rules.paper.input,
        code=code_of("publish_paper"),
    output:
        done=temp("results/paper/work/paper-published"),
    log:
        "results/paper/logs/publish_paper.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings={"datasets": study.listed},
    script:
        "../scripts/publish_paper.py"


rule publish:
    """Copy the small tables and figures of the data sets in the config to results/published/."""
    input:
        expand("results/{dataset}/work/published", dataset=study.listed),
        "results/paper/work/paper-published",
