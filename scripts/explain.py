from headroom.diagnose.classifier.cases import cases
from headroom.diagnose.classifier.explain import explain
from headroom.io.files import read_parquet
from headroom.runner.step import Step, running
from headroom.schema.tables.classifier import CLASSIFIER_FEATURES
from headroom.settings.dataset import Dataset


def write_explanations(step: Step, dataset: Dataset) -> None:
    rows, roles = read_parquet(step.input.labelled), step.read(CLASSIFIER_FEATURES)
    labelled = cases(rows, roles, dataset.diagnosis.classify)
    for table, frame in explain(labelled, dataset.diagnosis).items():
        step.write(table, frame)


if __name__ == "__main__":
    with running(globals()) as step:
        write_explanations(step, **step.settings)
