"""What `publish` copies, and what `verify` then says."""

import shutil

import numpy as np
import pytest
from matplotlib.image import imsave

from headroom.io.errors import InputError
from headroom.io.files import write_json, write_text
from headroom.io.paths import PUBLISHED
from headroom.present.paper.sources import Published
from headroom.present.paper.tables import paper_tables
from headroom.present.paper.write import write_tables
from headroom.settings.paper import PAPER_TABLES, table_files, whole_study
from headroom.snapshot.publish import (
    publish_dataset,
    publish_paper,
    read_paper_table,
    verify_file,
    verify_paper,
)
from headroom.snapshot.verify import table_differences

WHOLE = [dataset.name for dataset in whole_study()]


def image(file):
    file.parent.mkdir(parents=True, exist_ok=True)
    imsave(file, np.eye(8))
    return file


def paper(folder, names):
    """The paper that the published tables of these data sets give."""
    write_tables(paper_tables(Published(d) for d in whole_study() if d.name in names), folder)
    write_text("", image(folder / "plots/effects.png").with_name("captions.md"))
    return folder


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return paper(tmp_path_factory.mktemp("whole"), WHOLE)


def test_the_published_paper_is_what_the_published_tables_give(whole):
    """Runs and jobs are not published, so their counts in `datasets` are left to `verify`."""
    hint = "Run `./run publish --configfile config/full.yaml`"
    for name in PAPER_TABLES:
        given, kept = (read_paper_table(f / f"{name}.csv") for f in (whole, PUBLISHED / "paper"))
        if name == "datasets":
            kept = kept[["dataset", "kind", "tasks", "description", "synthetic"]]
        assert table_differences(given, kept) == [], f"{name}: {hint}"
    for file in table_files():
        if not file.startswith(("datasets", "fleet", "numbers")) and not file.endswith(".csv"):
            assert (whole / file).read_text() == (PUBLISHED / "paper" / file).read_text(), hint


def test_a_part_of_the_study_is_compared_by_its_rows_and_never_published(whole, tmp_path):
    names, part = ["measured", "mine"], paper(tmp_path / "part", ["measured"])
    assert "leaves it" in publish_paper(names, part, tmp_path / "published")
    assert not (tmp_path / "published").exists()
    said = list(verify_paper(names, part, whole))
    assert "lacks mine" in said[0] and len(said) == 1 + len(PAPER_TABLES)
    table = part / "accuracy.csv"
    table.write_text(table.read_text().replace(",full,42,1.", ",full,42,2.", 1))
    with pytest.raises(InputError, match=r"accuracy.*median_error_factor in line 2"):
        list(verify_paper(names, part, whole))


def test_the_whole_study_replaces_the_paper_and_no_data_set_of_that_name(whole, tmp_path):
    own, old = image(tmp_path / "figures/price.png"), image(tmp_path / "plots/old.png")
    publish_paper(WHOLE, whole, tmp_path)
    assert own.exists() and not old.exists()
    assert all("agrees" in line for line in verify_paper(WHOLE, whole, tmp_path))
    publish_dataset([], whole, tmp_path)
    assert not own.exists() and (tmp_path / "plots/effects.png").exists()
    image(old)
    with pytest.raises(InputError, match=r"old\.png is no longer drawn"):
        list(verify_paper(WHOLE, whole, tmp_path))


def test_a_placeholder_is_not_published_and_a_chart_must_be(tmp_path):
    folder, published = tmp_path / "site", tmp_path / "published"
    files = [image(folder / f"figures/{name}.png") for name in ("chart", "empty")]
    for file, why in zip(files, ("", "No task ran."), strict=True):
        write_json({"why_empty": why}, folder / f"work/figures/{file.stem}.json")
    publish_dataset(files, folder, published)
    assert [file.name for file in published.glob("figures/*")] == ["chart.png"]
    assert "no chart" in verify_file(files[1], published / "figures/empty.png")
    assert "agrees" in verify_file(files[0], published / "figures/chart.png")
    shutil.rmtree(published)
    with pytest.raises(InputError, match="has no published version"):
        verify_file(files[0], published / "figures/chart.png")
