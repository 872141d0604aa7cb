# The checked config, and the lookups that the rules share. It has no rule.

from headroom.core.errors import InputError
from headroom.core.paths import HARDWARE, PUBLISHED
from headroom.core.script import PREFIX
from headroom.layers import library
from headroom.settings import outputs
from headroom.settings.arithmetic import pin
from headroom.settings.file import read_config
from headroom.settings.study import Study

pin(os.environ)

try:
    for file in workflow.overwrite_configfiles or []:
        read_config(file)  # Snakemake keeps the last of two equal keys without a word.
    study = Study(config, ", ".join(map(str, workflow.overwrite_configfiles or ["the config"])))
    study.check_paths()
except InputError as error:
    sys.exit(f"{PREFIX}{error}")

ENVIRONMENT = str(Path(workflow.basedir) / "envs" / "headroom.yaml")


wildcard_constraints:
    dataset=study.pattern(),
    task="[^/]+",


def setting(key):
    return lambda wildcards: study[wildcards.dataset].get(key)


def settings(*keys):
    return lambda wildcards: study.pick(wildcards.dataset, *keys)


def memory(base_mb, per_input_mb=0):
    """Memory for a job's input, doubled on each retry."""
    return lambda wildcards, input, attempt: study.memory_mb(
        base_mb + (per_input_mb and per_input_mb * input.size_mb), attempt
    )


def minutes(base, per_input_mb):
    """Minutes for a job's input, doubled on each retry, as the failure may have been a time-out."""
    return lambda wildcards, input, attempt: round(
        (base + per_input_mb * input.size_mb) * 2 ** (attempt - 1)
    )


def for_tasks(pattern):
    return lambda wildcards: expand(
        pattern, dataset=wildcards.dataset, task=study.tasks(wildcards.dataset)
    )


def for_batches(pattern):
    return lambda wildcards: expand(
        pattern, dataset=wildcards.dataset, batch=study.batches(wildcards.dataset)
    )


def task_tables(wildcards):
    """One table of each task; a fleet's comparisons also have its test against shuffled GPUs."""
    files = for_tasks(f"results/{{dataset}}/tasks/{{task}}/{wildcards.table}.csv")(wildcards)
    if wildcards.table == "comparisons" and study[wildcards.dataset]["kind"] == "fleet":
        files.append(f"results/{wildcards.dataset}/work/imbalance_comparisons.csv")
    return files


def pseudonym_key(wildcards):
    dataset = study[wildcards.dataset]
    return [dataset["pseudonym_key"]] if dataset["pseudonymise"] else []


def diagnosis(*keys):
    return lambda wildcards: {key: study[wildcards.dataset]["diagnosis"].get(key) for key in keys}


def batch(wildcards):
    return study.batches(wildcards.dataset)[wildcards.batch]


def planned_days(wildcards):
    """The folder of each day, whose name holds a key of everything that the day reads."""
    plan = Path(checkpoints.plan_days.get(dataset=wildcards.dataset).output.plan)
    return [
        f"results/{wildcards.dataset}/work/days/{spec.stem}" for spec in sorted(plan.glob("*.json"))
    ]


def audits(wildcards):
    """Every stage's part of the audit."""
    name = wildcards.dataset
    parts = [
        f"results/{name}/work/audit/{stage}.parquet"
        for stage in outputs.AUDITS[study[name]["kind"]]
    ]
    if study[name]["kind"] == "fleet":
        parts += for_batches("results/{dataset}/work/audit/telemetry-{batch}.parquet")(wildcards)
    return parts + for_tasks("results/{dataset}/work/audit/task-{task}.parquet")(wildcards)


def executions(wildcards):
    """A campaign's single runs. A fleet has none."""
    is_campaign = study[wildcards.dataset]["kind"] == "campaign"
    return f"results/{wildcards.dataset}/work/executions.parquet" if is_campaign else []


def compared_files(table):
    """A table of each task that has a `compare_with`, each followed by that of the other task."""
    return lambda wildcards: [
        f"results/{dataset}/tasks/{task}/{table}.csv"
        for own, other in study.compared[wildcards.dataset].items()
        for dataset, task in ((wildcards.dataset, own), other)
    ]


def campaign_tasks(wildcards):
    name = wildcards.dataset
    return [study.task(name, task, without=outputs.AFTER_FITTING) for task in study.tasks(name)]


def later_tests(wildcards):
    """What comparisons.csv gathers beside each task's own. Holm never reaches across these."""
    name = wildcards.dataset
    if wildcards.table != "comparisons":
        return []
    stages = ("machines", "campaigns") if study[name]["kind"] == "campaign" else ()
    curves = for_tasks("results/{dataset}/tasks/{task}/learning_curve_tests.csv")(wildcards)
    return curves + [f"results/{name}/work/tests/{stage}.csv" for stage in stages]


def digests(wildcards):
    if study[wildcards.dataset]["kind"] == "campaign":
        return [f"results/{wildcards.dataset}/work/digests/runs.json"]
    telemetry = for_batches("results/{dataset}/work/digests/telemetry-{batch}.json")(wildcards)
    return [f"results/{wildcards.dataset}/work/digests/jobs.json", *telemetry]


def deliverables(name):
    return [f"results/{name}/{file}" for file in outputs.deliverables(study[name])]


def snapshot_of(name, folder):
    return [f"{folder}/{name}/{file}" for file in outputs.published(study[name])]


def published_version(wildcards):
    """A task's own table is published as its rows in the table of all tasks."""
    file = Path(wildcards.file)
    return (
        PUBLISHED
        / wildcards.dataset
        / (Path("tables", file.name) if file.parts[0] == "tasks" else file)
    )
