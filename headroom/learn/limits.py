"""Keeps every model's projected runtime within what the hardware and the training rows allow.

All values here are logarithms of a runtime over its anchor, which is what models predict.
"""

from collections.abc import Mapping

import numpy as np

from headroom.learn.extrapolation import ends
from headroom.learn.models._base import Model
from headroom.learn.models._moves import Moves, Side, column, first_known, positive
from headroom.learn.models._resources import peaks
from headroom.learn.models.amdahl import Amdahl
from headroom.learn.models.constant import Constant
from headroom.learn.models.rule_of_thumb import RuleOfThumb
from headroom.learn.parallelism import amounts, parallel_axes
from headroom.learn.task import Rows
from headroom.settings.machine import Machine

# A prediction may pass a limit by this factor, as when the data comes to fit in cache, or by as
# much as a training row does.
SLACK = 2.0
MAX_POWER = 3.0  # of an axis that is no hardware, such as the edge of a cube


def within_limits(fitted: Model, known: Rows, y: np.ndarray, wanted: Rows) -> np.ndarray:
    """What a model that was fitted to `known` and `y` predicts. The baselines stay as defined."""
    if type(fitted) in (Constant, RuleOfThumb, Amdahl) or not fitted.setup.projects_runtime(wanted):
        return fitted.predict(wanted)
    listed, slack = fitted.setup.machines, np.log(SLACK)
    *floors, ceiling = _limits(known, listed)
    under = [np.fmax.reduce(floor - y, initial=slack) for floor in floors]
    over = np.fmax.reduce(y - ceiling, initial=slack)

    def predict(rows: Rows) -> np.ndarray:
        *floors, ceiling = _limits(rows, listed)
        fastest = np.fmax.reduce([floor - by for floor, by in zip(floors, under, strict=True)])
        return np.maximum(np.minimum(fitted.predict(rows), ceiling + over), fastest)

    predicted, edge = predict(wanted), _edge(known, wanted)
    past = np.flatnonzero(_amount(wanted) > _amount(edge))
    if len(past):
        wanted, edge = wanted.take(past), edge.take(past)
        earlier = _doubling_before(edge, wanted)
        further, last = (
            np.log(_amount(wanted) / _amount(edge)),
            np.log(_amount(edge) / _amount(earlier)),
        )
        at_edge = predict(edge)
        # How far the last doubling fell short of ideal: 1 is no gain, and 2 is twice as slow.
        lost = np.clip((at_edge - predict(earlier)) / last, 0, 2)
        fresh = _new_domains(earlier, edge, wanted, listed)
        low = at_edge + np.minimum(lost, 1) * (further - fresh)
        predicted[past] = np.clip(predicted[past], low, at_edge + np.maximum(lost, 1) * further)
    return predicted


def _limits(rows: Rows, listed: Mapping[str, Machine]) -> tuple[np.ndarray, ...]:
    """Two floors and a ceiling, NaN where unknown.

    A run gains at most what all its faster parts gain, and loses at most what the slower ones lose.
    Nor does it move its reference's bytes faster than the memory allows.
    """
    moves = Moves.of(rows, listed)
    old, new = (_bandwidth(side, listed) for side in (moves.source, moves.target))
    speeds = [moves.core_clock, moves.memory_clock, np.log(new / old), np.zeros(len(rows))]
    speeds += _peak_changes(moves, listed)
    free = MAX_POWER * sum(map(np.abs, moves.other_axes.values()), np.zeros(len(rows)))
    fastest = np.minimum(moves.cores, 0) - np.fmax.reduce(speeds) - free
    slowest = np.maximum(moves.cores, 0) - np.fmin.reduce(speeds) + free
    # One unit of parallelism has at most a whole machine's bandwidth, be it a core or a node.
    seconds = positive(column(rows.features, "ref_bytes")) / (new * moves.target.cores)
    return fastest, np.log(seconds / column(rows.context, "anchor")) - free, slowest


def _peak_changes(moves: Moves, listed: Mapping[str, Machine]) -> list[np.ndarray]:
    """The change of a GPU's listed flop rate in each precision, which may be twentyfold."""
    names = {*moves.source.machine, *moves.target.machine}
    known = {name: peaks(listed.get(name, Machine()), whole=False) for name in names}

    def peak(side: Side, resource: str) -> np.ndarray:
        return np.array([known[name].get(resource, np.nan) for name in side.machine])

    return [np.log(peak(moves.target, r) / peak(moves.source, r)) for r in ("flops", "fp64")]


def _bandwidth(side: Side, listed: Mapping[str, Machine]) -> np.ndarray:
    """Each row's whole machine's, in bytes a second, if it is listed."""
    found = np.full(len(side.machine), np.nan)
    for name in np.unique(side.machine):
        machine, on_it = listed.get(name, Machine()), side.machine == name
        clocked = (machine.bytes_per_memory_clock or np.nan) * side.memory_mhz[on_it] * 1e6
        found[on_it] = first_known(clocked, (machine.bandwidth_gb_per_s or np.nan) * 1e9)
    return found


def _amount(rows: Rows) -> np.ndarray:
    return amounts(rows.context)[1]


def _moved_to(rows: Rows, values: Mapping[str, np.ndarray]) -> Rows:
    """The rows with other values on their axes of parallelism."""
    context = rows.context.assign(**values)
    (old_source, old), (new_source, new) = amounts(rows.context), amounts(context)
    context["anchor"] = context["anchor"] * (old / old_source) / (new / new_source)
    features = {axis: value for axis, value in values.items() if axis in rows.features}
    return Rows(rows.features.assign(**features), context)


def _edge(known: Rows, wanted: Rows) -> Rows:
    """The wanted rows, with no more parallelism than training or their own reference had."""
    values = {}
    for axis in parallel_axes(wanted.context):
        reference, asked = ends(wanted.context, axis)
        most = np.fmax.reduce(ends(known.context, axis), axis=None)
        values[axis] = np.minimum(asked, np.fmax(most, reference))
    return _moved_to(wanted, values)


def _doubling_before(edge: Rows, wanted: Rows) -> Rows:
    """Half the parallelism of the edge, but no less than that of a smaller reference."""
    source, at_edge = amounts(edge.context)
    back = np.log(np.where(source < at_edge, np.minimum(at_edge / source, 2), 2))
    steps = back / np.log(_amount(wanted) / at_edge)
    values = {}
    for axis in parallel_axes(edge.context):
        last, asked = ends(edge.context, axis)[1], ends(wanted.context, axis)[1]
        values[axis] = (last * (last / positive(asked)) ** steps).round(9)
    return _moved_to(edge, values)


def _new_domains(
    earlier: Rows, edge: Rows, wanted: Rows, listed: Mapping[str, Machine]
) -> np.ndarray:
    """The log of the further cores that may scale ideally, whatever the last doubling did.

    If that began inside a node's first memory domain, it says nothing of the other domains.
    """
    if not {"cores", "threads", "ranks"} & set(map(str.lower, parallel_axes(wanted.context))):
        return np.zeros(len(wanted))
    machines = [listed.get(name, Machine()) for name in wanted.context["machine"]]
    cores, domain = np.array([(one.cores, one.cores_per_domain) for one in machines], float).T
    further = np.fmax(np.log(np.minimum(_amount(wanted), cores) / _amount(edge)), 0)
    return np.where((_amount(earlier) < domain) & (domain < cores), further, 0)
