import hashlib
import json
import shutil
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from headroom.features.plan import is_large, lacking_parts, plan_days, stored_parts
from headroom.ingest.cache import write_compact_json
from headroom.io.collector import without_collection
from headroom.io.days import remove_others
from headroom.io.files import FORMAT_VERSION, VERSION_KEY, read_parquet, write_text
from headroom.runner.step import Step, running
from headroom.settings.dataset import Fleet


@without_collection()
def write_plan(step: Step, dataset: Fleet, day_code: Iterable[str] = ()) -> None:
    """Writes each day's plan. Of days without results it lists the large, and lacking parts."""
    jobs, devices = read_parquet(step.input.jobs), read_parquet(step.input.devices)
    plan = Path(step.output.plan)
    samples = [str(Path(manifest).parent) for manifest in step.input.samples]
    method = hashlib.sha256(repr(dataset).encode())
    for file in day_code:
        method.update(Path(file).read_bytes())
    days = plan_days(jobs, devices, stored_parts(samples), dataset.zone, method.hexdigest())
    due = {name: day for name, day in days.items() if not (plan.with_name("days") / name).exists()}
    plan.mkdir(parents=True, exist_ok=True)
    for name, day in days.items():
        if name in due:
            write_compact_json(dict(day), plan / f"{name}.json")
        else:  # It is read only if the day's results are lost, so it is not worth syncing.
            text = json.dumps({VERSION_KEY: FORMAT_VERSION, **day})
            (plan / f"{name}.json").write_text(text, encoding="utf-8")
    lacking = defaultdict(list)
    for part in lacking_parts(due.values()):
        lacking[Path(part["folder"]).name].append(part)
    for batch, parts in lacking.items():
        write_compact_json({"parts": parts}, plan / "lacking" / f"{batch}.json")
    remove_others(plan.with_name("samples"), samples)
    shutil.rmtree(plan.with_name("restored"), ignore_errors=True)
    large = [name for name, day in due.items() if is_large(day, dataset.features)]
    write_text("\n".join(large), plan / "large.txt")


if __name__ == "__main__":
    with running(globals()) as step:
        write_plan(step, **step.settings, day_code=step.input.day_code)
