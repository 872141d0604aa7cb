"""What a report calls its tasks."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from headroom.present.report.results import Results
from headroom.present.wording import listed, task_title
from headroom.schema.words import plural

# A sentence names this many tasks, models or machines, and counts the rest.
MAX_NAMED = 4


def role(task: Any) -> str:
    """Of a row of tasks.csv: `development`, `confirmation` or nothing."""
    found = getattr(task, "role", None)
    return found if isinstance(found, str) else ""


def _plain_titles(results: Results) -> dict[str, tuple[str, str]]:
    """Each task's title and role, by its name. The name tells equal titles apart."""
    tasks = list(results["tasks"].itertuples())
    uses = Counter(map(task_title, tasks))
    return {
        task.task: (task_title(task) + f", {task.task}" * (uses[task_title(task)] > 1), role(task))
        for task in tasks
    }


def _with_role(title: str, kind: str) -> str:
    return f"{title} ({kind})" if kind else title


def titles(results: Results) -> dict[str, str]:
    """Such as `Runtime on more cores (development)`, by the task's name."""
    return {name: _with_role(*parts) for name, parts in _plain_titles(results).items()}


def named(results: Results, names: Iterable[str]) -> str:
    """Such as `the development task “Runtime on more cores”`."""
    known = _plain_titles(results)
    own = [known[name] for name in dict.fromkeys(names)]
    shared = own[0][1] if len({kind for _, kind in own}) == 1 else ""
    noun = f"{shared} {'tasks' if len(own) > 1 else 'task'}".strip()
    quoted = (_with_role(f"“{title}”", "" if shared else kind) for title, kind in own)
    return f"the {noun} {listed(quoted, MAX_NAMED)}"


def _reference(reference: dict[str, Any]) -> str:
    values = {key: at if isinstance(at, list) else [at] for key, at in reference.items()}
    runs = "runs" if any(len(at) > 1 for at in values.values()) else "a run"
    settings = (f"{key} = {', '.join(map(str, at))}" for key, at in values.items())
    return f"{runs} with {listed(settings)}"


def described(results: Results) -> dict[str, str]:
    """What each task that ran predicts, and from what, by its title."""
    references = {task.name: task.reference for task in results.tasks}
    known, said = titles(results), {}
    for task in results["tasks"].query("status == 'done'").itertuples():
        reference = references.get(task.task)
        source = _reference(reference) if reference else "each row's own measurements"
        text = (
            f"It predicts {task.target} from {source}, for {plural(task.rows, 'row')} of "
            f"{plural(task.applications, 'application')}."
        )
        if task.circular:
            text += " It is circular: it uses the cycles of the run that it predicts."
        said[known[task.task]] = f"{text} The tables call it {task.task}."
    return said
