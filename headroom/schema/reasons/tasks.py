"""What the tables say of a task: why it was skipped, its notes, and what became of its rows."""

from enum import StrEnum


class Skip(StrEnum):
    """Why the data cannot answer a task."""

    EMPTY_FILTER = "no row has {conditions}"
    NO_TARGET = "no row has a value of {targets}"
    NO_REFERENCE = "no row is its `reference`"
    NO_SUCH_RUN = "no row is its reference run {run}"
    AXIS_FOLLOWS = "no row has the same {axis} as a reference run, so none has a reference"
    NO_CYCLE_TIME = "no row has a cycle_time_s"
    ONE_APPLICATION = "holding one application out leaves nothing to train on"
    ONE_FAMILY = "all applications are of one `family`, and a family is held out together"
    ONLY_REFERENCES = "every row{that} is a reference run, so none is left to predict"
    UNUSABLE_ROWS = "too few applications are left once these rows are dropped: {reasons}"


class SkipFix(StrEnum):
    """What to do about the `Skip` of the same name."""

    EMPTY_FILTER = "Correct the filter"
    NO_TARGET = "Collect it, or choose from {measured}"
    NO_REFERENCE = "In the data, {values}"
    NO_SUCH_RUN = "In the data, {values}. Run it, or take it out of `reference`"
    AXIS_FOLLOWS = (
        "If {axis} only follows {fixed}, take it out of `axes`; else fix it in `reference`"
    )
    NO_CYCLE_TIME = (
        "It takes the runs' `cycles` and `cores`, and a clock: a column `core_mhz`, or "
        "`clock_mhz` under `machines`"
    )
    ONE_APPLICATION = (
        "It needs two or more; on a fleet, export User or name them under `applications`"
    )
    ONE_FAMILY = "Add applications of another family, or remove that column"
    ONLY_REFERENCES = "Add runs at other configurations, or change the `reference`"
    UNUSABLE_ROWS = "Add what they lack, or change the task"


class TaskNote(StrEnum):
    NO_PHYSICS = "this is no runtime projection, so the median replaces the physics in {models}"
    SHARED_FOLDS = "whole applications are held out together, in {folds} folds"
    SAMPLED = "a fold trains on at most {rows:,} random rows (`max_training_rows`)"
    NO_STORED_MODEL = "task {task} needs the very run that it predicts"


class RowReason(StrEnum):
    """The audit of a task's rows."""

    USED = "trained on or scored"
    UNKNOWN_TARGET = "{target} is unknown"
    NO_REFERENCE = "has no reference row"
    LACKS_RUN = "its application lacks the reference run {run}"
    TARGET_NOT_POSITIVE = "{target} is not positive"
    BAD_ANCHOR = "its anchor is unknown or not positive"
