"""The results that the README and the docs quote are those of results/published/."""

import shutil
from pathlib import Path

import pytest

from headroom.io.errors import InputError
from headroom.io.paths import PUBLISHED, ROOT
from headroom.present.published_values import Values, filled, missing
from headroom.reference import with_results
from headroom.settings.paper import whole_study

HEADER = "task,model,rung,n,median_error_factor,p90_error_factor,mape,median_abs_error,"
ACCURACY = f"""{HEADER}p90_abs_error,noise_floor,repeated
counts,constant,full,42,1.5551,2.614,0.5,,,,
counts,ridge,full,42,1.2849,1.8,0.25,,,,
"""
PRECISION = """task,model,rung,statistic,seeds,value,low,high,digits
counts,ridge,full,median,3,1.2849,1.27,1.3,1
"""


@pytest.fixture(scope="module")
def pages():
    return with_results()


@pytest.fixture(scope="module")
def values(tmp_path_factory):
    """A snapshot with one task, which lacks every other data set."""
    tables = tmp_path_factory.mktemp("published") / "measured" / "tables"
    tables.mkdir(parents=True)
    shutil.copy(PUBLISHED / "measured/tables/tasks.csv", tables)
    (tables / "accuracy.csv").write_text(ACCURACY)
    (tables / "precision.csv").write_text(PRECISION)
    return Values(tables.parents[1])


def test_the_pages_quote_the_published_results(pages):
    for path, text in pages.items():
        assert Path(path).read_text("utf-8") == text, "Run `python -m headroom.reference`"


def test_all_that_they_quote_is_published(pages):
    assert [(path, call) for path, text in pages.items() for call in missing(text)] == []


def test_the_readme_shows_every_confirmation_task():
    readme = (ROOT / "README.md").read_text("utf-8")
    tasks = [task for each in whole_study() for task in each.tasks if task.role == "confirmation"]
    assert "clocks-p100" in [task.name for task in tasks]
    assert [task.name for task in tasks if f"| {task.title_for()} |" not in readme] == []


@pytest.mark.parametrize(
    ("call", "result"),
    [
        ('error("measured/counts", "constant")', "1.555"),
        ('errors("measured/counts", "ridge")', "1.3 / 1.80"),
        ('value("measured/accuracy", "mape", ".0%", model="ridge")', "25%"),
        ('error("spechpc/transfer", "selected")', "n/a"),
        ('value("spechpc/accuracy", "mape", model="ridge")', "n/a"),
        ('value("measured/accuracy", "later_column", model="ridge")', "n/a"),
        ('total("measured/accuracy", "n")', "84"),
        ('total("spechpc/accuracy", "n")', "n/a"),
        ('models("spechpc/transfer")', "\n\nn/a\n\n"),
        (
            'table("measured/accuracy", {"Model": "model", "Off": "mape:.1%"}, model="ridge")',
            "\n\n| Model | Off |\n|---|---|\n| ridge | 25.0% |\n\n",
        ),
    ],
)
def test_a_typed_result_is_replaced(values, call, result):
    page = filled(f"It is <!--= {call} -->9.99<!--/-->.", "page.md", values)
    assert page == f"It is <!--= {call} -->{result}<!--/-->."
    assert filled(page, "page.md", values) == page
    assert missing(page) == [call] * ("n/a" in result)


def test_code_is_left_alone(values):
    page = "```\n<!--= nothing() --><!--/-->\n```\n"
    assert filled(page, "page.md", values) == page


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ('a <!--= eror("x") --><!--/-->', "cannot be worked out"),
        ('a <!--= value("mesured/accuracy", "n") --><!--/-->', "measured"),
        ('a <!--= value("measured/accuracy", "n") --><!--/-->', "2 rows"),
        ("a <!--= 1 --> and <!--= 2 --><!--/-->", "does not close"),
        ("- <!--= 1 --><!--/--> is", "begins with"),
    ],
)
def test_a_mistake_in_a_mark_names_its_line(values, line, problem):
    with pytest.raises(InputError, match=rf"page\.md, line 2: .*{problem}"):
        filled(f"# Title\n{line}\n", "page.md", values)
