"""What a fleet's report says of the weeks that its records cover only in part."""

from collections.abc import Iterator

from headroom.fleet.periods import week_before
from headroom.present.report.finding import Finding, cite, unknown
from headroom.present.report.results import Results
from headroom.present.wording import amount, covered_days, listed
from headroom.schema.words import plural

# With more partial weeks, the latest of them are named.
MAX_NAMED = 6


def too_few_weeks(results: Results) -> Iterator[Finding]:
    """Why a fleet with measured users has no notice, if its weeks are the cause."""
    weeks = results["waste"].query("basis == 'execution' and partial == False")["period"]
    enough = weeks.map(week_before).isin(weeks).any()
    if not enough and results["notices"].empty and len(results["sensitivity"]):
        sentence = "No notice can be due, since the records do not cover two whole weeks in a row."
        source = cite("waste", results["waste"].query("basis == 'execution'"))
        yield unknown(sentence, source, "Export two or more weeks, each from Monday to Sunday.")


def partial_weeks(results: Results) -> str:
    """By execution time, as the report's table is. It is empty if all weeks are whole."""
    weeks = results["waste"].query("basis == 'execution' and partial == True")
    if weeks.empty:
        return ""
    named = [
        f"{week.period} ({covered_days(week.days_covered)} of 7 days)"
        for week in weeks.tail(MAX_NAMED).itertuples()
    ]
    if len(weeks) > MAX_NAMED:
        named.append(plural(len(weeks) - MAX_NAMED, "earlier week"))
    text = (
        f"{listed(named)} {'is' if len(weeks) == 1 else 'are'} partial. A partial week cannot be "
        "compared with a whole one, and makes no notice."
    )
    days = results["waste_by_day"].query("basis == 'execution' and days_covered == 0")
    if (outside := days["allocated_gpu_hours"].sum()) > 0:
        text += (
            f" Jobs reach into days that the records do not cover with {amount(outside)} "
            "GPU-hours. Readings missing there are no sign of a gap in monitoring."
        )
    return text
