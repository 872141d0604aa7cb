from headroom.collect.collection import Collection
from headroom.collect.guard import guarded
from headroom.collect.sweep import sweep
from headroom.runner.step import Step, running
from headroom.settings.collect import CollectEntry


def collect_runs(step: Step, entry: CollectEntry) -> None:
    collection = Collection(entry)
    sweep(collection, collection.batches.get(step.wildcards.runs, []))


if __name__ == "__main__":
    with running(globals()) as step, guarded():
        collect_runs(step, **step.settings)
