from headroom.collect.collection import Collection
from headroom.collect.guard import guarded
from headroom.collect.preflight import build
from headroom.runner.step import running
from headroom.settings.collect import CollectEntry


def collect_build(entry: CollectEntry) -> None:
    collection = Collection(entry)
    collection.store.tidy(collection.names)
    build(collection)


if __name__ == "__main__":
    with running(globals()) as step, guarded():
        collect_build(**step.settings)
