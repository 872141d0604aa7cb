"""What any model may predict outside its data, and when nothing supports a number."""

from itertools import product

import numpy as np
import pytest
from projections import cpu_campaign, gpu_campaign, problem_of, setup_of, table
from quick import shrink_learning

from headroom.learn.extrapolation import distance, support
from headroom.learn.limits import within_limits
from headroom.learn.loao import held_out
from headroom.learn.models._base import Model
from headroom.learn.models.roofline import Roofline

THREADS = (1, 2, 4, 8, 16, 32, 64, 128, 512)
UP_TO_32 = {"train": {"threads": list(THREADS[:6])}, "test": {"threads": list(THREADS[5:])}}
ROOMY = {"m": {"bandwidth_gb_per_s": 100}}


class Always(Model):
    def fit(self, rows, y):
        return self

    def predict(self, rows):
        return np.full(len(rows), self.value)


def limited(problem, value):
    """The runtimes over their reference's that are left of one absurd output."""
    model = Always(setup_of(problem))
    model.value = value
    y = within_limits(model, problem.rows, problem.y, problem.rows)
    return problem.restore(y, np.arange(len(y))) / problem.rows.features["ref_runtime_s"].to_numpy()


def threaded(seconds):
    return table(
        {"application": f"app{i}", "machine": "m", "threads": threads, "bytes": 1e11 * (1 + i / 9)}
        | {"runtime_s": (1 + i / 20) * seconds(threads)}
        for i, threads in product(range(5), THREADS)
    )


@pytest.mark.parametrize("model", ["roofline", "hybrid", "random_forest", "ridge", "mlp"])
def test_a_code_that_has_stopped_scaling_does_not_start_again(model, monkeypatch):
    shrink_learning(monkeypatch)
    runs = threaded(lambda threads: 100 / min(threads, 4))
    problem = problem_of(runs, reference={"threads": 1}, **UP_TO_32)
    predicted = held_out(problem, model, "full", 0).reshape(5, -1)
    gain = predicted[:, 0] / predicted[:, -1]  # 16 is ideal
    # A power law cannot bend, so it carries on with its mean slope over the training rows.
    assert gain.max() < (3 if model in ("ridge", "mlp") else 1.5)


@pytest.mark.parametrize("model", ["roofline", "random_forest"])
def test_a_code_that_scales_goes_on_scaling(model, monkeypatch):
    shrink_learning(monkeypatch)
    problem = problem_of(threaded(lambda n: 100 / n), reference={"threads": 1}, **UP_TO_32)
    assert problem.errors(held_out(problem, model, "full", 0)).max() < 1.15


def test_the_overhead_of_filling_a_node_is_not_taken_for_a_serial_share():
    runs = threaded(lambda n: 100 / n * (1 + min(n, 32) / 32)).assign(bytes=1.0, bytes_per_s=0.01)
    problem = problem_of(runs, reference={"threads": 1}, machines=ROOMY, **UP_TO_32)
    fitted = Roofline(setup_of(problem)).fit(problem.rows.take(np.arange(5)), problem.y[:5])
    assert np.exp(fitted.predict(problem.rows) - problem.y) == pytest.approx(1, abs=0.05)


def test_a_full_memory_domain_says_nothing_of_a_listed_machines_other_domains():
    machines = {"old": {"cores": 48, "memory_domains": 8, "bandwidth_gb_per_s": 320}}
    split = {"train": {"cores": [2, 3, 4, 6]}, "test": {"cores": [24, 48]}}
    problem = problem_of(cpu_campaign(), reference={"cores": 1}, machines=machines, **split)
    assert problem.errors(held_out(problem, "roofline", "full", 0)).max() < 1.15


def test_more_cores_give_at_most_twice_the_ideal_speed_up_and_at_worst_twice_the_runtime():
    problem = problem_of(cpu_campaign(), reference={"cores": 1})
    assert limited(problem, -50) == pytest.approx(0.5 / problem.rows.context["cores"].to_numpy())
    assert limited(problem, 50) == pytest.approx(2)


def test_a_limit_gives_way_as_far_as_a_training_row_passed_it():
    problem = problem_of(threaded(lambda n: 100 / n / min(n, 5)), reference={"threads": 1})
    assert limited(problem, -50) == pytest.approx(0.2 / problem.rows.context["threads"].to_numpy())


def test_lower_clocks_cost_at_most_twice_the_larger_change():
    problem = problem_of(gpu_campaign(), reference={"core_mhz": "max", "memory_mhz": "max"})
    slowest = 1000 / problem.rows.context[["core_mhz", "memory_mhz"]].min(axis=1).to_numpy()
    assert limited(problem, 50) == pytest.approx(2 * slowest)
    assert limited(problem, -50) == pytest.approx(0.5)


def test_bytes_move_at_most_twice_as_fast_as_the_listed_bandwidth():
    runs = table(
        {"application": name, "machine": machine, "size": 1, "runtime_s": seconds, "bytes": 1e11}
        for name, (machine, seconds) in product("ab", {"old": 1.0, "new": 5.0}.items())
    )
    machines = {"new": {"bandwidth_gb_per_s": 25}}
    problem = problem_of(runs, reference={"machine": "old"}, machines=machines)
    assert limited(problem, -50) == pytest.approx(2)  # 100 GB at 50 GB/s


def test_the_baselines_stay_as_they_are_defined():
    problem = problem_of(threaded(lambda n: 100.0), reference={"threads": 1}, **UP_TO_32)
    anchor = problem.rows.context["anchor"][problem.test].to_numpy()
    assert held_out(problem, "rule_of_thumb", "full", 0) == pytest.approx(anchor)
    assert held_out(problem, "constant", "full", 0) == pytest.approx(8 * anchor)


def supported(problem, **changes):
    wanted = problem.rows.take(np.array([0]))
    wanted = type(wanted)(wanted.features, wanted.context.assign(**changes))
    return support(problem.rows, wanted, setup_of(problem)).iloc[0].tolist()


@pytest.mark.parametrize(
    ("changes", "beyond", "refusal"),
    [
        ({"cores": 1}, 1, ""),
        ({"cores": 47}, 1, ""),
        ({"cores": 192}, 4, ""),
        ({"cores": 240}, 5, "cores is over 4 times beyond the training data, which has 1 to 48"),
        (
            {"ref_cores": 480},
            10,
            "cores is over 4 times beyond the training data, which has 1 to 48",
        ),
        ({"size": 100, "ref_size": 100}, 1, ""),
        ({"size": 2}, 2, "no training row differs from its reference in size"),
        ({"machine": "x", "ref_machine": "x"}, 1, ""),
        ({"machine": "listed"}, 1, ""),
        ({"machine": "x"}, 1, "the machine x is neither in the training data nor under `machines`"),
    ],
)
def test_support(changes, beyond, refusal):
    problem = problem_of(cpu_campaign(), reference={"cores": 1}, machines={"listed": {"cores": 8}})
    assert supported(problem, **changes) == [beyond, refusal]


def test_every_reference_run_is_within_the_trained_range():
    problem = problem_of(cpu_campaign(), reference={"cores": [1, 12]}, where={"cores": [24, 48]})
    assert supported(problem, cores=2, ref_cores=1) == [1, ""]


def test_threads_cannot_leave_a_listed_node():
    runs = cpu_campaign().rename(columns={"cores": "threads"})
    problem = problem_of(runs, reference={"threads": 1}, machines={"old": {"cores": 64}})
    assert supported(problem, threads=64)[1] == ""
    assert supported(problem, threads=65)[1].startswith("old has 64 cores")


def test_distance_adds_up_the_axes():
    context = problem_of(cpu_campaign(sizes=[1, 4]), reference={"cores": 4, "size": 1}).rows.context
    expected = np.abs(np.log(context["cores"] / 4)) + np.log(context["size"])
    assert distance(context) == pytest.approx(expected.to_numpy())
