# The figures and their captions. All are small and local.
# A figure's tables are listed in the order in which its function takes them.

from headroom.settings import outputs


rule fleet_figure:
    """Utilisation and memory use, or imbalance over time or across GPUs, or its correlations."""
    input:
        tables=branch(
            lambda wildcards: wildcards.figure,
            cases={
                "utilisation": [
                    "results/{dataset}/tables/utilisation_distribution.csv",
                    "results/{dataset}/tables/utilisation.csv",
                ],
                "imbalance-temporal": [
                    "results/{dataset}/work/imbalance_by_job.parquet",
                    "results/{dataset}/tables/imbalance_summary.csv",
                ],
                "imbalance-spatial": [
                    "results/{dataset}/work/imbalance_by_job.parquet",
                    "results/{dataset}/tables/imbalance_summary.csv",
                    "results/{dataset}/tables/imbalance_tests.csv",
                ],
                "imbalance-correlation": ["results/{dataset}/tables/imbalance_correlation.csv"],
            },
        ),
        code=code_of("fleet_figure"),
    output:
        png="results/{dataset}/figures/{figure}.png",
        pdf="results/{dataset}/figures/{figure}.pdf",
        caption="results/{dataset}/figures/{figure}.txt",
        status="results/{dataset}/work/figures/{figure}.json",
    log:
        "results/{dataset}/logs/figures/{figure}.log",
    wildcard_constraints:
        figure="|".join(outputs.FLEET_FIGURES),
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/fleet_figure.py"


rule flagged_users_figure:
    """How the flagged users move with the metric and the threshold."""
    input:
        flags="results/{dataset}/tables/flagged_users.csv",
        sensitivity="results/{dataset}/tables/sensitivity.csv",
        code=code_of("flagged_users_figure"),
    output:
        png="results/{dataset}/figures/flagged-users.png",
        pdf="results/{dataset}/figures/flagged-users.pdf",
        caption="results/{dataset}/figures/flagged-users.txt",
        status="results/{dataset}/work/figures/flagged-users.json",
    log:
        "results/{dataset}/logs/figures/flagged-users.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=find.settings("waste"),
    script:
        "../scripts/flagged_users_figure.py"


rule campaign_figure:
    """The price of the rungs, the features' importance, the matrix of machines, or a new machine."""
    input:
        tables=branch(
            lambda wildcards: wildcards.figure,
            cases={
                "price": [
                    "results/{dataset}/tables/price.csv",
                    "results/{dataset}/tables/tasks.csv",
                ],
                "importance": [
                    "results/{dataset}/tables/importance.csv",
                    "results/{dataset}/tables/tasks.csv",
                ],
                "new-machine": [
                    "results/{dataset}/tables/new_machine.csv",
                    "results/{dataset}/tables/tasks.csv",
                ],
                "machines": [
                    "results/{dataset}/tables/machines.csv",
                    "results/{dataset}/tables/machine_matrix.csv",
                    "results/{dataset}/work/machines/comparisons.csv",
                    "results/{dataset}/tables/tasks.csv",
                ],
            },
        ),
        code=code_of("campaign_figure"),
    output:
        png="results/{dataset}/figures/{figure}.png",
        pdf="results/{dataset}/figures/{figure}.pdf",
        caption="results/{dataset}/figures/{figure}.txt",
        status="results/{dataset}/work/figures/{figure}.json",
    log:
        "results/{dataset}/logs/figures/{figure}.log",
    wildcard_constraints:
        dataset=find.datasets("campaign"),
        figure="|".join(outputs.CAMPAIGN_FIGURES),
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/campaign_figure.py"


rule diagnosis_figure:
    """The roofline, the classifiers, the importances or the explainers."""
    input:
        tables=branch(
            lambda wildcards: wildcards.figure,
            cases={
                "roofline": ["results/{dataset}/tables/roofline.csv"],
                "classification": [
                    "results/{dataset}/tables/classification.csv",
                    "results/{dataset}/tables/calibration.csv",
                    "results/{dataset}/tables/classification_tests.csv",
                ],
                "explanations": [
                    "results/{dataset}/tables/explanations.csv",
                    "results/{dataset}/tables/cache_claim.csv",
                    "results/{dataset}/tables/classification.csv",
                ],
                "explainers": [
                    "results/{dataset}/tables/classification.csv",
                    "results/{dataset}/tables/run_explanations.csv",
                    "results/{dataset}/tables/faithfulness.csv",
                    "results/{dataset}/tables/deletion_curves.csv",
                    "results/{dataset}/tables/agreement.csv",
                    "results/{dataset}/tables/faithfulness_tests.csv",
                ],
            },
        ),
        audit="results/{dataset}/work/audit/roofline.parquet",
        code=code_of("diagnosis_figure"),
    output:
        png="results/{dataset}/figures/{figure}.png",
        pdf="results/{dataset}/figures/{figure}.pdf",
        caption="results/{dataset}/figures/{figure}.txt",
        status="results/{dataset}/work/figures/{figure}.json",
    log:
        "results/{dataset}/logs/figures/{figure}.log",
    wildcard_constraints:
        figure="|".join(outputs.DIAGNOSIS_FIGURES),
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/diagnosis_figure.py"


rule task_figure:
    """What each group of measurements adds, or whether more data helps."""
    input:
        task="results/{dataset}/tasks/{task}/tasks.csv",
        tables=branch(
            lambda wildcards: wildcards.figure,
            cases={
                "ladder": [
                    "results/{dataset}/tasks/{task}/accuracy.csv",
                    "results/{dataset}/tasks/{task}/accuracy_by_application.csv",
                    "results/{dataset}/tasks/{task}/comparisons.csv",
                ],
                "learning-curve": ["results/{dataset}/tasks/{task}/learning_curve.csv"],
            },
        ),
        code=code_of("task_figure"),
    output:
        png="results/{dataset}/figures/{figure}-{task}.png",
        pdf="results/{dataset}/figures/{figure}-{task}.pdf",
        status="results/{dataset}/work/figures/{figure}-{task}.json",
    log:
        "results/{dataset}/logs/figures/{figure}-{task}.log",
    wildcard_constraints:
        figure="|".join(outputs.TASK_FIGURES),
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/task_figure.py"


rule task_captions:
    """The captions of a task's figures. They wait for the seeds, so that the figures need not."""
    input:
        task="results/{dataset}/tasks/{task}/tasks.csv",
        accuracy="results/{dataset}/tasks/{task}/accuracy.csv",
        comparisons="results/{dataset}/tasks/{task}/comparisons.csv",
        curve="results/{dataset}/tasks/{task}/learning_curve.csv",
        tests="results/{dataset}/tasks/{task}/learning_curve_tests.csv",
        precision="results/{dataset}/tasks/{task}/precision.csv",
        code=code_of("task_captions"),
    output:
        ladder="results/{dataset}/figures/ladder-{task}.txt",
        curve="results/{dataset}/figures/learning-curve-{task}.txt",
    log:
        "results/{dataset}/logs/task_captions/{task}.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/task_captions.py"


rule captions:
    """One page with every figure and its caption."""
    input:
        captions=find.figures("results/{dataset}/figures/{figure}.txt"),
        figures=find.figures("results/{dataset}/figures/{figure}.png"),
        statuses=find.figures("results/{dataset}/work/figures/{figure}.json"),
        code=code_of("captions"),
    output:
        page="results/{dataset}/figures/captions.md",
    log:
        "results/{dataset}/logs/captions.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/captions.py"
