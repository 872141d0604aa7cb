"""The choice of the quick tests, and of the number of workers."""

from collections import Counter
from types import SimpleNamespace

import pytest
from scheduling import QUICK_S, pytest_xdist_auto_num_workers, quick_names


def test_each_file_gives_its_cheapest_tests_and_a_new_one_is_quick():
    shares = {"a::long": 0.8, "a::short": 0.1, "a::middle": 0.4, "b::long": 0.8, "c::huge": 1.1}
    seconds = Counter({name: share * QUICK_S for name, share in shares.items()})
    chosen = quick_names([*shares, "a::middle", "c::new"], seconds)
    assert chosen == {"a::short", "a::middle", "b::long", "c::new"}


@pytest.mark.parametrize(
    ("arguments", "capture", "has_workers"),
    [
        (["tests"], "fd", True),
        (["tests"], "no", False),
        ([__file__, f"{__file__}::test"], "fd", False),
        ([__file__, "tests/io"], "fd", True),
    ],
)
def test_a_single_file_and_live_output_need_no_workers(arguments, capture, has_workers):
    config = SimpleNamespace(args=arguments, option=SimpleNamespace(capture=capture, markexpr=""))
    assert bool(pytest_xdist_auto_num_workers(config)) == has_workers
