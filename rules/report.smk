# The report of each data set, and the index of a run's reports.

from headroom.io.paths import PACKAGE
from headroom.runner.report import linked_pages, report_inputs, this_invocation


report: str(PACKAGE / "present" / "report" / "workflow.rst")


rule report_page:
    """Summary, findings, figures, tables, audit, limits and provenance in one file."""
    input:
        results=lambda wildcards: report_inputs(study[wildcards.dataset]),
        statuses=find.figures("results/{dataset}/work/figures/{figure}.json"),
        provenance="results/{dataset}/provenance.json",
        code=code_of("report_page"),
    output:
        page="results/{dataset}/report.html",
        summary="results/{dataset}/work/report.json",
        captions=directory("results/{dataset}/work/captions"),
    log:
        "results/{dataset}/logs/report.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=lambda wildcards: {"invocation": this_invocation(workflow)},
    script:
        "../scripts/report_page.py"


rule index_page:
    """The reports of the data sets in the config, each with its summary."""
    input:
        reports=lambda wildcards: linked_pages(study),
        summaries=expand("results/{dataset}/work/report.json", dataset=study.listed),
        code=code_of("index_page"),
    output:
        page="results/index.html",
    log:
        "results/index.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/index_page.py"
