"""The wording in the ranking of users, and in the follow-up of sent notices."""

from enum import StrEnum


class Cause(StrEnum):
    SOME_GPUS = "some GPUs never used"
    NO_GPU = "no GPU used"
    TAIL = "idle at the end"
    STRETCHES = "long idle stretches"


class Outcome(StrEnum):
    IMPROVED = "improved"
    UNCHANGED = "unchanged"
    WORSE = "worse"
    TOO_EARLY = "too early"
    UNKNOWN = "unknown"


class WhyUnknown(StrEnum):
    NO_SUCH_USER = "no job has this user"
    NOT_COVERED = "the job records do not cover all the days {when}"
    TOO_FEW_HOURS = "too few GPU-hours {when}"
    NOT_MEASURED = "too little of the GPU time {when} was measured"
