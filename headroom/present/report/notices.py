"""A fleet's findings on whom to ask for hours back, and on what came of the notices sent."""

from collections.abc import Iterator

import pandas as pd

from headroom.present.report.finding import Finding, Strength, cite, counted, unknown
from headroom.present.report.results import Results
from headroom.present.wording import amount, listed, percent
from headroom.schema.reasons.notices import Outcome
from headroom.schema.words import plural

TOP_USERS = 3
OUTCOMES = {
    Outcome.IMPROVED: "improved after {}",
    Outcome.UNCHANGED: "was unchanged after {}",
    Outcome.WORSE: "got worse after {}",
}


def _rows(results: Results, table: str) -> pd.DataFrame:
    """Results of an earlier release lack these tables."""
    return results[table] if (results.folder / f"tables/{table}.csv").exists() else pd.DataFrame()


def ranking(results: Results) -> Iterator[Finding]:
    users = _rows(results, "user_ranking")
    if users.empty or not (hours := users["recoverable_gpu_hours"]).sum() > 0:
        return
    top, first = users[hours > 0].head(TOP_USERS), users.iloc[0]
    share = (users["recoverable_coverage"] * users["gpu_hours"]).sum() / users["gpu_hours"].sum()
    span = f" from {first.first_day} to {first.last_day}" if pd.notna(first.last_day) else ""
    sentence = (
        f"{len(top)} of {plural(len(users), 'user')} {'holds' if len(top) == 1 else 'hold'} "
        f"{percent(hours[top.index].sum() / hours.sum())} of users' {amount(hours.sum())} "
        f"recoverable GPU-hours{span}."
    )
    lines = [
        f"{row.user}: {amount(row.recoverable_gpu_hours)} GPU-hours. The main cause is "
        f"\u201c{row.cause}\u201d, as in job {row.example_job}."
        for row in top.itertuples()
    ]
    drafts = f"The folder notices/ has a draft for {users['draft'].count():,} of the ranked users."
    yield counted(sentence, cite("user_ranking", top), share, *lines, drafts)


def follow_up(results: Results) -> Iterator[Finding]:
    if (sent := _rows(results, "notice_follow_up")).empty:
        return
    counts, lines = sent["outcome"].value_counts(), []
    if early := counts.get(Outcome.TOO_EARLY):
        lines.append(f"It is too early to judge {plural(early, 'notice')}.")
    for reason, count in sent["reason"].value_counts().items():
        lines.append(f"The outcome of {plural(count, 'notice')} is unknown: {reason}.")
    judged, of_all = sent[sent["outcome"].isin(OUTCOMES)], plural(len(sent), "sent notice")
    if judged.empty:
        sentence = f"What came of {of_all} is not known."
        yield unknown(sentence, cite("notice_follow_up", sent), *lines)
        return
    parts = listed(words.format(counts[o]) for o, words in OUTCOMES.items() if o in counts)
    caveat = "A change after a notice does not show that the notice caused it."
    sentence = f"Of {of_all}, the user's use {parts}."
    yield Finding(Strength.SUGGESTED, sentence, (*lines, caveat), cite("notice_follow_up", judged))
