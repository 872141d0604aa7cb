from pathlib import Path

import pandas as pd

from headroom.fleet.coverage import Coverage
from headroom.fleet.notices import eligible_jobs, notice_table, worst_jobs
from headroom.fleet.ranking import last_day, ranking, ranking_span, recent_jobs
from headroom.fleet.sent import follow_up, without_repeats
from headroom.fleet.waste import rgu_currency
from headroom.ingest.pseudonyms import read_key
from headroom.ingest.sent_notices import PSEUDONYM, as_in_jobs, read_record
from headroom.io.files import read_parquet, write_text
from headroom.io.paths import sent_notices
from headroom.present.notice import draft, file_name, recoverable_draft, recoverable_paragraphs
from headroom.runner.step import Step, running
from headroom.schema.reasons.periods import NoticeStatus
from headroom.schema.tables.waste import NOTICE_FOLLOW_UP, NOTICES, USER_RANKING
from headroom.settings.dataset import Fleet


def _sent(jobs: pd.DataFrame, dataset: Fleet) -> pd.DataFrame:
    rows = read_record(sent_notices(dataset.name), dataset.zone).rows
    had_key = any(map(PSEUDONYM.fullmatch, rows["user"])) and Path(dataset.pseudonym_key).exists()
    key = read_key(dataset.pseudonym_key) if dataset.pseudonymise or had_key else None
    users = list(jobs["user"].dropna().unique())
    return rows[["sent"]].assign(user=as_in_jobs(rows["user"], users, key, dataset.pseudonymise))


def notices(step: Step, dataset: Fleet) -> None:
    jobs, folder = read_parquet(step.input.jobs), Path(step.output.drafts)
    waste, rules, zone = dataset.waste, dataset.notices, dataset.zone
    sent, coverage = _sent(jobs, dataset), Coverage(jobs, zone)
    today = last_day(jobs, coverage, zone)
    weekly = without_repeats(notice_table(jobs, waste, rules, zone), sent, today, rules)
    span = ranking_span(today, rules)
    recent = recent_jobs(jobs, span, sent, waste, zone)
    ranked = ranking(recent, span, sent, waste, rules)

    # A user who is due on both counts gets one message.
    drafts, further, by_user = {}, {}, recent.groupby("user")
    for row in ranked[ranked["status"] == NoticeStatus.DUE].itertuples():
        own = by_user.get_group(row.user)
        further[row.user] = recoverable_paragraphs(row, own, rules.worst_jobs, waste)
        drafts[row.user] = recoverable_draft(row, further[row.user], step.synthetic)
    due, currency = weekly[weekly["status"] == NoticeStatus.DUE], rgu_currency(waste)
    worst = worst_jobs(eligible_jobs(jobs, rules), due, waste, zone)
    for row in due.itertuples():
        own, more = worst[row.user], further.get(row.user, ())
        drafts[row.user] = draft(row, own, rules.worst_jobs, step.synthetic, currency, more)

    folder.mkdir(parents=True, exist_ok=True)
    for user, text in drafts.items():
        write_text(text, folder / file_name(str(user)))
    files = {user: f"{folder.name}/{file_name(str(user))}" for user in drafts}
    step.write(NOTICES, weekly)
    step.write(USER_RANKING, ranked.assign(draft=ranked["user"].map(files)))
    step.write(NOTICE_FOLLOW_UP, follow_up(jobs, sent, coverage, waste, rules, zone))


if __name__ == "__main__":
    with running(globals()) as step:
        notices(step, **step.settings)
