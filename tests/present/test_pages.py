"""What every page shares."""

import json
import re
import shutil
from html.parser import HTMLParser

import pytest

from headroom.present.figures import colours
from headroom.present.pages.links import INDEX, PAPER, Navigation, update_links
from headroom.present.pages.render import SHARED, json_data, render, script
from headroom.schema.words import SYNTHETIC

NAMES = ["<script>", "</script>", "</SCRIPT ><!--", "=1+1", "\"'&amp;", "{{ 1 }}"]


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.parametrize("synthetic", [True, False])
def test_names_stay_text_and_synthetic_data_is_marked(tmp_path, synthetic):
    template = tmp_path / "own.html"
    template.write_text(
        '{% extends "base.html" %}{% block main %}'
        "{% for name in names %}<p>{{ name }}</p>{% endfor %}{% endblock %}"
    )
    page = Parsed(render(template, NAMES[0], synthetic, names=NAMES))
    assert "script" not in page.tags
    assert set(NAMES) <= set(page.texts)
    assert (SYNTHETIC in page.texts) == synthetic


def test_inlined_json_and_code_cannot_end_their_element():
    data = Parsed(json_data(NAMES, "data"))
    assert data.tags == ["script"]
    assert json.loads("".join(data.texts)) == NAMES
    assert script('f("</script><!--")') == r'<script>f("\x3C/script>\x3C!--")</script>'


def test_pages_have_the_figures_colours():
    css = (SHARED / "page.css").read_text()
    for name in ("BLUE", "VERMILION", "GREEN", "ORANGE", "GREY"):
        assert f"--{name.lower()}: {getattr(colours, name)};" in css


def written(results, here, kind=""):
    template, page = results.parent / "own.html", results / here
    template.write_text('{% extends "base.html" %}')
    page.parent.mkdir(parents=True, exist_ok=True)
    page.write_text(render(template, here, False, navigation=Navigation(here, kind)))
    return page


def links(page):
    return re.findall(r'<a [^>]*href="([^"]*)"', page.read_text())


def test_a_page_links_the_pages_that_exist_and_keeps_its_time_and_mode(tmp_path):
    report = written(results := tmp_path / "results", "my.site/report.html", "fleet")
    report.chmod(0o600)
    before = report.stat()
    update_links(results)
    assert links(report) == []
    index, paper = written(results, INDEX), written(results, PAPER)
    written(results, "my.site/monthly.html", "fleet")
    update_links(results)
    assert links(report) == ["../index.html", "../paper/index.html", "monthly.html"]
    assert (links(index), links(paper)) == (["paper/index.html"], ["../index.html"])
    assert (report.stat().st_mtime_ns, report.stat().st_mode) == (before.st_mtime_ns, 0o100600)


def test_the_bar_leads_to_each_page_and_is_gone_from_a_page_sent_alone(browser, tmp_path):
    results = tmp_path / "it's 100% é" / "results"
    results.mkdir(parents=True)
    report = written(results, "site/report.html", "fleet")
    for other in (INDEX, PAPER, "site/dashboard.html"):
        written(results, other, "fleet" if other.startswith("site") else "")
    update_links(results)
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.goto(report.as_uri())
    for label, title in (
        ("Dashboard", "site/dashboard.html"),
        ("Paper", PAPER),
        ("All data sets", INDEX),
    ):
        assert not page.get_by_text("Monthly").is_visible()
        page.get_by_role("link", name=label).click()
        assert page.inner_text("h1") == title
    page.goto(shutil.copy(report, tmp_path / "report.html").as_uri())
    assert page.locator("a[href]").count() == 0
    assert not page.locator("#pages").is_visible()
