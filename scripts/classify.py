from headroom.diagnose.classifier.cases import cases
from headroom.diagnose.classifier.classify import classify
from headroom.io.files import read_parquet
from headroom.runner.step import Step, running
from headroom.schema.tables.classifier import CLASSIFIER_FEATURES
from headroom.settings.dataset import Dataset


def write_classes(step: Step, dataset: Dataset) -> None:
    rows, roles = read_parquet(step.input.labelled), step.read(CLASSIFIER_FEATURES)
    labelled = cases(rows, roles, dataset.diagnosis.classify)
    for table, frame in classify(labelled, dataset.diagnosis.seed).items():
        step.write(table, frame)


if __name__ == "__main__":
    with running(globals()) as step:
        write_classes(step, **step.settings)
