# The paper: final tables, figures and a page over all data sets in the config.
# Snakemake does not see the order of inputs, so the list of data sets is a param too.

from headroom.runner.report import this_invocation
from headroom.settings.paper import DRAWN, table_files, tables_read


rule paper_tables:
    """The data sets' tables side by side, as CSV, Markdown and LaTeX."""
    input:
        provenance=expand("results/{dataset}/provenance.json", dataset=study.listed),
        tables=[file for dataset in study.config.datasets for file in tables_read(dataset)],
        code=code_of("paper_tables"),
    output:
        tables=expand("results/paper/{file}", file=table_files()),
    log:
        "results/paper/logs/paper_tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        datasets=study.listed,
    script:
        "../scripts/paper_tables.py"


rule paper_page:
    """The findings, figures and tables in one page. The data decides which figures there are."""
    input:
        provenance=expand("results/{dataset}/provenance.json", dataset=study.listed),
        tables=[file for dataset in study.config.datasets for file in tables_read(dataset, *DRAWN)],
        axes=[f"results/{d.name}/work/axes.json" for d in study.config.datasets if d.tasks],
        linked=rules.paper_tables.output,
        code=code_of("paper_page"),
    output:
        page="results/paper/index.html",
        plots=directory("results/paper/plots"),
    log:
        "results/paper/logs/paper_page.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        datasets=study.listed,
        settings=lambda wildcards: {"invocation": this_invocation(workflow)},
    script:
        "../scripts/paper_page.py"


rule paper:
    """The final tables and figures over all data sets in the config."""
    input:
        rules.paper_tables.output,
        rules.paper_page.output,
