"""Provenance, and the comparison with the published results."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from headroom.io.errors import InputError
from headroom.io.paths import PUBLISHED
from headroom.schema.table import BOTH, Table, text
from headroom.schema.tables import all_tables
from headroom.settings.config import dataset_settings
from headroom.settings.outputs import published
from headroom.settings.paper import PAPER_TABLES
from headroom.snapshot.provenance import provenance
from headroom.snapshot.verify import table_differences


def test_provenance_withholds_every_setting_that_can_name_a_user():
    fleet = {"name": "site", "kind": "fleet", "pseudonymise": True}
    fleet |= {"applications": {"a": "ann"}, "notices": {"exclude": {"user": "ann"}}}
    fleet |= {"features": {"set": "efficient"}, "jobs": {"path": "x", "set": {"user": "ann"}}}
    config = provenance(dataset_settings(fleet, ""), [])["config"]
    assert "'ann'" not in str(config)
    assert config["features"]["set"] == "efficient"


def test_an_infinite_value_agrees_with_itself_alone():
    old = pd.DataFrame({"intensity": [np.inf, 1.5]})
    assert not table_differences(old, old)
    assert table_differences(old.assign(intensity=1.5), old)


@pytest.mark.parametrize("name", ["sample-fleet", "sample-campaign"])
def test_a_table_is_published_only_if_its_declaration_says_so(name, monkeypatch):
    columns = [text("label", "")]
    monkeypatch.setitem(all_tables(), "silent", Table("silent", BOTH, "", columns))
    monkeypatch.setitem(all_tables(), "open", Table("open", BOTH, "", columns, published=True))
    files = [Path(file) for file in published(dataset_settings(name, ""))]
    tables = [file.stem for file in files if file.suffix != ".png"]
    assert "open" in tables and "silent" not in tables
    assert all(all_tables()[table].published for table in tables)


def test_no_published_table_names_a_user_account_or_job():
    personal = {"user", "account", "name", "job_id"}
    for table in all_tables().values():
        if table.published:
            assert not personal & {column.name for column in table.columns}, table.name
    files = list(PUBLISHED.rglob("*.csv"))
    assert files
    for file in files:  # These also show the columns that the input decides.
        own = PAPER_TABLES[file.stem] if file.parent.name == "paper" else file.stem
        assert not own or all_tables()[own].published, file
        assert not personal & set(pd.read_csv(file, nrows=0)), file


def test_a_real_name_in_a_tasks_filter_is_refused_under_pseudonyms():
    def fleet(user):
        task = {"name": "t", "target": "gpu_util_mean", "where": {"user": [user]}}
        entry = {"name": "site", "kind": "fleet", "pseudonymise": True, "tasks": [task]}
        return dataset_settings(entry, "")

    assert fleet("user-0123456789ab").tasks
    with pytest.raises(InputError, match="filters on a real user"):
        fleet("ann")
