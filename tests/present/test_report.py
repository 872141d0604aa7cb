"""The report and the index as a reader meets them, and the notebook."""

import base64
import html
import io
import re
import shlex
import subprocess
from pathlib import Path

import matplotlib.style
import nbformat
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbclient import NotebookClient
from PIL import Image
from reports import check_links, check_page, opened, summary_of
from support import MIDNIGHT, ROOT, job, snakemake

from headroom.explore import fleet_figures, load
from headroom.io.errors import InputError
from headroom.present.figures.figure import STYLE
from headroom.present.report import exhibits
from headroom.present.report.command import command, invocation, without_names
from headroom.schema.reasons.gaps import Analysis
from headroom.schema.words import SYNTHETIC

NAMES = ["<script>alert(1)</script>", "</script><img src=x>", "=1+1", "{{ 7 * 191 }}"]
NOTEBOOK = ROOT / "notebooks" / "fleet.ipynb"
SAMPLES = ("sample-fleet", "sample-campaign")


def test_a_command_in_the_checkout_is_as_short_as_the_one_typed():
    words = invocation(ROOT, ROOT, [ROOT / "config/full.yaml"], None)
    assert command(words, "results/x.csv") == "./run results/x.csv --configfile config/full.yaml"
    assert command(invocation(ROOT, ROOT, [], []), "results/x.csv") == "./run results/x.csv"


@given(st.text(" '\"$`;&*\\\n{}#é", min_size=1))
def test_a_command_survives_the_shell(text):
    folder = Path(f"/nowhere/a{text}")
    words = invocation(None, folder, [folder / "b.yaml"], [f"mirror={text}"])
    assert shlex.split(command(words, "t")) == [
        *("headroom", "run", "t", "--directory", str(folder)),
        *("--configfile", f"{folder}/b.yaml", "--config", f"mirror={text}"),
    ]


def test_settings_that_may_name_users_can_be_withheld_from_a_command():
    words = ["./run", "--config", "datasets=[{notices: {exclude: {user: [ann]}}}]", "mirror=m"]
    assert without_names(words) == ["./run", "--config", "datasets=WITHHELD", "mirror=m"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A fleet with awkward names and job means alone, in a folder that needs quoting."""
    folder = tmp_path_factory.mktemp("report") / "it's a site"
    folder.mkdir()
    pd.DataFrame(
        job(n, user=name, name=name, account=name, submit=MIDNIGHT, sm_occupancy_mean=n / 20)
        for n, name in enumerate(NAMES)
    ).to_csv(folder / "jobs.csv", index=False)
    entry = {"name": "site", "kind": "fleet", "jobs": [{"path": "jobs.csv"}], "tasks": []}
    config = {"datasets": [entry | {"description": " ".join(NAMES)}]}

    def run(*arguments):
        given = ("results/index.html", *arguments, "--config", "mirror=a {b}")
        return snakemake(folder, *given, config=config)

    run()
    return folder, run


@pytest.mark.workflow
def test_pages_open_with_no_error_and_no_request_and_names_stay_text(browser, site, bundled):
    faults, phone = [], {"viewport": {"width": 360, "height": 700}}
    for name in SAMPLES:
        page = opened(browser, bundled / f"results/{name}/report.html", faults, **phone)
        check_page(page)
        assert page.inner_text("body").startswith(SYNTHETIC)
    index, report = (
        opened(browser, site[0] / "results" / file, faults, **phone)
        for file in ("index.html", "site/report.html")
    )
    for page in (index, report):
        check_page(page)
        assert " ".join(NAMES) in page.inner_text("body")
        assert "Synthetic" not in page.inner_text("body")
    assert set(NAMES) <= set(report.locator("#table-jobs td").all_inner_texts())
    assert "DCGM_FI_DEV_GPU_UTIL" in report.inner_text("li:has(#figure-imbalance-temporal)")
    assert report.locator("figure#figure-imbalance-temporal").count() == 0
    assert (site[0] / "results" / index.locator("h2 a").get_attribute("href")).is_file()
    assert faults == []


@pytest.mark.workflow
def test_no_csv_of_a_run_has_a_formula(site):
    cells = {
        cell
        for file in site[0].glob("results/site/**/*.csv")
        for cell in pd.read_csv(file, dtype=str).to_numpy().flat
    }
    assert ("'=1+1" in cells, "=1+1" in cells) == (True, False)


@pytest.mark.workflow
def test_snakemakes_own_report_has_captions_and_categories(site):
    folder, run = site
    run("--report", folder / "all.html")
    text = (folder / "all.html").read_text()
    for words in (
        "Rebuild it with",
        "Users whose allocation-weighted mean",
        "Figures",
        "waste.csv",
    ):
        assert words in text
    assert NAMES[0] not in text


@pytest.mark.workflow
def test_the_printed_command_rebuilds_the_file(site):
    """It comes after the other tests of `site`, whose report it leaves out of date."""
    page, table = (site[0] / "results/site" / file for file in ("report.html", "tables/audit.csv"))
    commands = map(html.unescape, re.findall(r"<code>(\./run .*?)</code>", page.read_text()))
    (printed,) = (each for each in commands if "tables/audit.csv" in each)
    assert printed.endswith("--config 'mirror=a {b}'")
    before = table.read_bytes()
    table.unlink()
    subprocess.run(printed, shell=True, cwd=ROOT, check=True, capture_output=True)
    assert table.read_bytes() == before


@pytest.mark.workflow
@pytest.mark.parametrize("name", SAMPLES)
def test_a_report_has_every_table_and_figure_in_order_and_fits_an_email(bundled, name):
    results = load(bundled / "results" / name)
    page = (results.folder / "report.html").read_text()
    sections = ["summary", "findings", "figures", "tables", "audit", "limits", "provenance"]
    assert re.findall(r'<section id="(?!absent)(\w+)"', page) == sections
    files = [f"tables/{table}.csv" for table in results.tables]
    for file in files + [f"figures/{figure}.png" for figure in results.figures]:
        assert f"./run results/{name}/{file} --directory" in page
    assert len(page) < 5e6
    assert re.search(r"Rows of the input files: [1-9]", page)
    assert f'href="{name}/report.html"' in (bundled / "results/index.html").read_text()


@pytest.mark.workflow
def test_every_link_of_a_run_leads_to_its_target_and_the_pages_link_each_other(site, bundled):
    pages = [bundled / "results/index.html", *bundled.glob("results/*/report.html")]
    for page in (*pages, site[0] / "results/index.html", site[0] / "results/site/report.html"):
        check_links(page)
    own = {"report.html", "dashboard.html", "monthly.html"}
    for name in own:
        text = (bundled / "results/sample-fleet" / name).read_text()
        assert {"../index.html", *own} - {name} <= set(re.findall(r'href="([^"]*)"', text))
    # That run was not asked for the paper.
    assert 'href="../paper' not in (site[0] / "results/site/report.html").read_text()


@pytest.mark.workflow
def test_the_bundled_reports_open_with_their_main_results(bundled):
    measured, fleet = (
        summary_of(bundled / "results" / name / "report.html")
        for name in ("measured", "sample-fleet")
    )
    assert "“cache” measurements is not shown to be better or worse than stopping at" in measured
    hours = load(bundled / "results/sample-fleet")["jobs"]["recoverable_gpu_hours"].sum()
    assert re.search(r"\d[\d,]* \S+ \w+ \w+", fleet)[0] == f"{hours:,.0f} GPU-hours are recoverable"


@pytest.mark.workflow
def test_the_catalogue_asks_only_for_columns_and_analyses_that_exist(bundled):
    samples = [load(bundled / "results" / name) for name in SAMPLES]
    for name, entry in exhibits.catalogue("tables").items():
        columns = {c for each in samples if name in each.tables for c in each[name]}
        asked = set(entry.columns) - {"cluster", "account", "user"}
        assert columns >= asked and columns, name
    for section in ("figures", "tables"):
        entries = exhibits.catalogue(section).values()
        needs = {Analysis[need] for entry in entries for need in entry.needs}
        assert needs <= set(samples[0]["gaps"]["analysis"])


@pytest.mark.workflow
def test_the_library_redraws_the_workflows_figures(bundled):
    results = load(bundled / "results/sample-fleet")
    for name, drawing in fleet_figures(results).items():
        with matplotlib.style.context(["default", STYLE]):
            drawing.figure.savefig(png := io.BytesIO())
        saved = results.folder / "figures" / name
        with Image.open(png) as new, Image.open(saved.with_suffix(".png")) as old:
            assert new.tobytes() == old.tobytes(), name
        assert drawing.caption == saved.with_suffix(".txt").read_text().strip()
    with pytest.raises(InputError, match="holds a campaign"):
        fleet_figures(load(bundled / "results/sample-campaign"))
    assert set(load(bundled / "results")) >= set(SAMPLES)


@pytest.mark.workflow
def test_the_notebook_is_stored_without_outputs_and_draws_four_figures(bundled, tmp_path):
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    (tmp_path / "results").symlink_to(bundled / "results")
    (tmp_path / "notebooks").mkdir()
    where = {"metadata": {"path": str(tmp_path / "notebooks")}}
    NotebookClient(notebook, timeout=300, resources=where).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    images = {each["data"]["image/png"] for each in outputs if "image/png" in each.get("data", {})}
    assert len(images) == 4
    assert all(base64.b64decode(image).startswith(b"\x89PNG") for image in images)
    assert not [each for each in outputs if each.get("name") == "stderr"]
