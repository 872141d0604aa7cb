from pathlib import Path

from headroom.fleet.notices import eligible_jobs, notice_table, worst_jobs
from headroom.fleet.waste import rgu_currency
from headroom.io.files import read_parquet, write_text
from headroom.present.notice import draft, file_name
from headroom.runner.step import Step, running
from headroom.schema.reasons.periods import NoticeStatus
from headroom.schema.tables.waste import NOTICES
from headroom.settings.dataset import Fleet


def notices(step: Step, dataset: Fleet) -> None:
    jobs, drafts = read_parquet(step.input.jobs), Path(step.output.drafts)
    table = notice_table(jobs, dataset.waste, dataset.notices, dataset.zone)
    step.write(NOTICES, table)
    drafts.mkdir(parents=True, exist_ok=True)
    currency = rgu_currency(dataset.waste)
    by_user = eligible_jobs(jobs, dataset.notices).groupby("user")
    for notice in table[table["status"] == NoticeStatus.DUE].itertuples():
        weeks = notice.previous_week, notice.week
        worst = worst_jobs(by_user.get_group(notice.user), weeks, dataset.waste, dataset.zone)
        text = draft(notice, worst, dataset.notices.worst_jobs, step.synthetic, currency)
        write_text(text, drafts / file_name(notice.user))


if __name__ == "__main__":
    with running(globals()) as step:
        notices(step, **step.settings)
