"""What must hold of any report, read from its HTML and the CSV files beside it."""

import csv
import html
import re
from urllib.parse import unquote

import pytest

from headroom.present.pages.render import SHARED

# What a finding's words say of the `verdict` in its row.
VERDICTS = {
    r"\bbeats?\b|\b(does|do) better than": "better",
    r"\b(does|do) worse than": "worse",
    r"not shown to|no practical difference from|ties? with|the same as": "unclear",
    r"cannot be (tested|compared)": "untestable",
}


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup.replace("<wbr>", ""))).split())


def summary_of(report):
    return text_of(re.search(r'(?s)<section id="summary">(.*?)</section>', report.read_text())[1])


def csv_row(folder, table, number):
    """As a spreadsheet numbers it."""
    with (folder / "tables" / f"{table}.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))[int(number) - 2]


def _check_row(text, folder, table, number):
    """The page's row has the cells of that row of the file."""
    whole = re.search(rf'(?s)id="table-{table}".*?</table>', text)[0]
    columns = map(text_of, re.findall(r'<th scope="col".*?</th>', whole)[1:])
    row = re.search(rf'(?s)<tr id="row-{table}-{number}">.*?</tr>', whole)[0]
    stored = csv_row(folder, table, number)
    for column, cell in zip(columns, re.findall(r"(?s)<td.*?</td>", row), strict=True):
        shown, value = text_of(cell), " ".join(stored[column].split())
        if 'class="number"' in cell and value:
            assert float(shown.replace(",", "")) == pytest.approx(float(value), rel=1e-3)
        else:
            assert value.lstrip("'").startswith(shown.removesuffix("…")), (table, number, column)


def _check_finding(finding, folder):
    """It links a CSV file, its command, and rows whose tests say what it does."""
    (table,) = re.findall(r'data-file="tables/(\w+)\.csv"', finding)
    assert f'href="#command-{table}"' in finding
    rows = re.findall(rf'href="#row-{table}-(\d+)"', finding)
    assert rows or len((folder / f"tables/{table}.csv").read_text().splitlines()) == 1
    sentence = text_of(finding.partition("</p>")[0])
    for row in (csv_row(folder, table, number) for number in rows):
        if "hodges_lehmann" in row:
            said = [verdict for words, verdict in VERDICTS.items() if re.search(words, sentence)]
            assert row["unit"] == "application"
            assert 'href="#figure-' in finding
            assert said == [row["verdict"]] or (table == "imbalance_tests" and not said), sentence
    for line, number in re.findall(r'<li>([^<]*) <span[^>]*><a href="#row-\w+-(\d+)"', finding):
        if change := re.search(r"hange of error (\S+),", line):
            stored = float(csv_row(folder, table, number)["hodges_lehmann"])
            assert float(change[1]) == pytest.approx(stored, rel=0.34)


def check_links(page):
    """Every link has its target, once. Returns how many findings the page has."""
    text = page.read_text()
    for link in set(re.findall(r'<a [^>]*href="([^"]*)"', text)):
        file, _, anchor = unquote(html.unescape(link)).partition("#")
        target = page.parent / file if file else page
        assert target.is_file(), link
        if anchor:
            there = target.read_text() if file else text
            assert there.count(f' id="{anchor}"') == 1, link
            if row := re.fullmatch(r"row-(\w+)-(\d+)", anchor):
                _check_row(there, target.parent, *row.groups())
    findings = re.findall(r'(?s)<li>\n<p>.*?<p class="source links">.*?</p>', text)
    for finding in findings:
        _check_finding(finding, page.parent)
    if page.name == "report.html":
        assert findings and len(summary_of(page).split()) <= 150
        assert not re.search(r"<tbody>\s*</tbody>", text.partition('id="provenance"')[0])
    return len(findings)


def opened(browser, file, faults, **options):
    page = browser.new_page(**options)
    own = (file.resolve().as_uri(), "data:")
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))
    page.goto(own[0])
    return page


def check_page(page):
    """Nothing is broken, and only tables and figures are wider than a phone."""
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    lost = """all => all.map(a => a.getAttribute('href').slice(1))
        .filter(id => document.querySelectorAll(`[id='${id}']`).length != 1)"""
    assert page.eval_on_selector_all("a[href^='#']", lost) == []
    assert page.locator("script").all_text_contents() == [(SHARED / "alone.js").read_text()]
    told = page.locator("#summary, #key-figure, #findings, .dataset").all_inner_texts()
    assert not re.search(r"\b(nan|None|inf)\b", " ".join(told))
