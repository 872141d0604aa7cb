"""The paper: its tables, its findings, its page and its LaTeX."""

import html
import re
import shutil
import subprocess
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from papers import ODD, SPREADS, campaign, fleet
from support import snakemake

from headroom.present.figures.cell import Cell, log_ticks
from headroom.present.paper import findings, forms, words
from headroom.present.paper.layout import sheets
from headroom.present.paper.page import write_page
from headroom.present.paper.predictions import along_axis, held_out
from headroom.present.paper.tables import paper_tables
from headroom.present.paper.write import write_tables
from headroom.schema.words import SYNTHETIC
from headroom.settings.paper import PAPER_TABLES, table_files
from headroom.snapshot.publish import read_paper_table


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The synthetic data set comes first in the config, and has the most applications."""
    root = tmp_path_factory.mktemp("results")
    sources = [
        campaign(root, "made-up", 12, "confirmation", synthetic=True),
        campaign(root, "first_1", 10, "development"),
        fleet(root, "site"),
        campaign(root, "2024", 8, "confirmation", seed=1),
    ]
    tables = paper_tables(sources)
    write_tables(tables, root / "paper")
    named = {source.name: source for source in sources}
    return SimpleNamespace(root=root, folder=root / "paper", tables=tables, sources=named)


def page_of(folder, *sources):
    write_page(sources, ["./run", "--configfile", "my config.yaml"], folder)
    return (folder / "index.html").read_text()


@pytest.mark.parametrize("name", [name for name, own in PAPER_TABLES.items() if own][1:])
def test_a_table_has_the_data_sets_own_values(study, name):
    table = read_paper_table(study.folder / f"{name}.csv")
    assert list(table["dataset"].unique()) == ["first_1", "2024", "made-up"]
    for dataset, rows in table.groupby("dataset"):
        own = study.sources[dataset][PAPER_TABLES[name]].dropna(axis=1, how="all")
        pd.testing.assert_frame_equal(
            rows[list(own)].reset_index(drop=True), own, check_dtype=False
        )
        assert set(rows["synthetic"]) == {dataset == "made-up"}


def test_each_rung_is_tested_against_the_line_before(study):
    ladder = study.tables["ladder"].query("dataset == 'first_1'")
    assert ladder["rung"].tolist() == ["full", "axes", ODD, "full"]
    assert ladder["baseline_rung"].tolist()[1:] == ["full", "axes", ODD]
    tests = study.sources["first_1"]["comparisons"].query("family == 'rungs_vs_rungs'")
    last = tests.query("unit == 'application' and statistic == 'median'").iloc[-1]
    assert (last["baseline_rung"], last["p_holm"]) == (ODD, ladder["p_holm"].iloc[-1])


def test_real_and_synthetic_rows_never_share_a_block(study):
    for sheet in sheets(study.tables).values():
        for block in sheet.blocks:
            assert {row.key.split("/")[1] == "made-up" for row in block.rows} == {block.synthetic}
        for tabular in re.findall(r"(?s)\\toprule.*?\\bottomrule", forms.latex(sheet)):
            assert ("made-up" in tabular) == (SYNTHETIC in tabular)
            assert not ("made-up" in tabular and "2024" in tabular)
    text = (study.folder / "accuracy.md").read_text()
    assert text.count("Development task.") == 1 and f"{SYNTHETIC} Confirmation task." in text
    assert "(2024/left-out) did not run: it lacks a_counter." in text


def test_a_real_confirmation_task_answers_and_null_results_stand_beside_the_others(study):
    found = findings.findings(study.tables)
    assert [each.row.split("/")[1] for each in found] == ["2024"] * 4 + ["site"]
    assert [each.verdict for each in found] == ["better", "better", "unclear", "unclear", "counted"]
    assert [name for name, _ in found[0].others["better"]] == ["first_1/up_1", "2024/up_1"]
    assert float(found[0].effect) == pytest.approx(0.05 - 0.5, abs=0.02)
    assert "confirmation task" in found[0].marks


def test_the_findings_are_the_same_questions_when_the_model_loses(study, tmp_path):
    lost = campaign(tmp_path, "2024", 8, "confirmation", SPREADS | {("selected", "full"): 2})
    found = findings.findings(paper_tables([study.sources["first_1"], lost, study.sources["site"]]))
    assert [each.row for each in found] == [each.row for each in findings.findings(study.tables)]
    assert found[0].answer == "The automatically selected model does worse than the constant."


def test_a_fleet_is_summed_over_one_basis_and_what_was_not_measured_is_unknown(study):
    (finding,) = findings.findings(paper_tables([study.sources["site"]]))
    assert (finding.effect, finding.interval) == ("60 GPU-hours", "60 to 160")
    assert "at least 15.0%" in finding.answer
    rows = [row.cells for row in sheets(study.tables)["fleet"].blocks[0].rows]
    assert [row[1:] for row in rows[:3]] == [
        ["60", "75%"],
        ["400", words.UNKNOWN],
        ["unknown", "0%"],
    ]


@pytest.mark.filterwarnings("ignore:Glyph .* missing")
def test_every_number_of_a_finding_leads_to_its_row_its_csv_and_its_command(study):
    page = page_of(study.folder, study.sources["2024"], study.sources["site"])
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids))
    links = re.findall(r'<a href="#([^"]+)">', page)
    assert len(links) > 25 and set(links) <= set(ids)
    for finding in re.findall(r'(?s)<li class="finding">.*?</li>', page):
        table = re.search(r'href="#(\w+)/', finding)[1]
        assert f'href="{table}.csv"' in finding
        assert f"./run results/paper/{table}.csv --configfile 'my config.yaml'" in html.unescape(
            finding
        )
    own = [file for file in re.findall(r'data-file="([^".][^"]*)"', page) if "%" not in file]
    assert [file for file in own if not (study.folder / file).exists()] == []
    assert "<i>" not in page and html.escape(ODD) in page
    assert page.count("<img") == len(list(study.folder.glob("plots/*.pdf"))) == 4


def test_a_fleet_alone_has_reasons_and_no_images(study, tmp_path):
    page = page_of(tmp_path, study.sources["site"])
    assert "<img" not in page and not list(tmp_path.glob("plots/*.png"))
    assert "Scaling curves: no task predicts" in page and "No data set has a task." in page
    write_tables(paper_tables([study.sources["site"]]), tmp_path)
    assert all((tmp_path / file).stat().st_size for file in table_files())
    assert "median_error_factor" in read_paper_table(tmp_path / "ladder.csv")


def test_synthetic_data_alone_gives_marked_findings(study):
    found = findings.findings(paper_tables([study.sources["made-up"]]))
    assert found and all("synthetic" in each.marks for each in found)


def test_a_scaling_curve_has_the_reference_and_each_prediction_with_its_interval(study):
    source = study.sources["2024"]
    (task,) = held_out(source, study.tables["tasks"])
    points, axis, _ = along_axis(source, task)
    own = points.query("application == 'app_3'")
    assert (task.model, axis, own["actual"].tolist()) == ("selected", "cores", [100, 50, 25, 12.5])
    np.testing.assert_allclose(own["predicted"], [np.nan, 52.5, 26.25, 13.125], rtol=0.006)
    np.testing.assert_allclose(own[["low", "high"]], np.outer(own["predicted"], [0.5, 2]))


def test_a_cell_puts_a_point_where_logarithmic_axes_do():
    figure, box = Figure(), (0.2, 0.1, 0.5, 0.7)
    axes = figure.add_axes(box, xscale="log", yscale="log", xlim=(1, 64), ylim=(0.1, 30))
    Cell(figure, box, (1, 64), (0.1, 30)).plot([3], [7])
    line = figure.artists[-1]
    place = line.get_transform().transform(line.get_xydata())
    np.testing.assert_allclose(place, axes.transData.transform([[3, 7]]))
    assert list(log_ticks(0.8, 1200).values()) == ["1", "10", "100", "1000"]


@pytest.mark.parametrize(
    ("value", "text"),
    [(-0.6045, "-0.60"), (0.0996, "+0.10"), (0.00034, "+0.00034"), (-2e-6, "-2e-6"), (123, "+123")],
)
def test_no_change_is_rounded_to_nothing(value, text):
    assert words.change(value) == text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex with booktabs")
def test_the_latex_compiles_and_fits_the_page(study):
    keys = ("first_1/up_1/ridge/median", "made-up/up_1/constant/p90")
    (study.folder / "main.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\input{numbers}\begin{document}"
        + "".join(rf"\setbox0\hbox{{\result{{accuracy/{key}}}}}" for key in keys)
        + "".join(rf"\input{{{name}}}" for name in PAPER_TABLES)
        + r"\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "main.tex"]
    done = subprocess.run(command, cwd=study.folder, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Overfull" not in done.stdout
    numbers = (study.folder / "numbers.tex").read_text()
    assert rf"{{accuracy/{keys[0]}}}{{1.2}}" in numbers
    assert re.search(rf"{keys[1]}}}{{1\.5\d \(synthetic\)}}", numbers)


@pytest.mark.workflow
def test_a_data_set_named_paper_shares_the_folder(tmp_path):
    config = {"datasets": [{"name": "paper", "kind": "campaign", "runs": {"path": "runs.csv"}}]}
    (tmp_path / "runs.csv").write_text("application,runtime_s\na,1\n")
    done = snakemake(tmp_path, "all", "verify", "publish", "--dry-run", config=config)
    assert {"paper_page", "captions", "verify_paper", "publish_dataset"} <= set(done.rules)
    outputs = [
        file for line in re.findall("output: (.*)", done.output) for file in line.split(", ")
    ]
    assert not [a for a in outputs for b in outputs if a.startswith(f"{b}/")]
