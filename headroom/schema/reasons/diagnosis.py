"""Why a job or run has no place on the roofline or no class, and the classifier's verdicts."""

from enum import StrEnum


class RooflineReason(StrEnum):
    ON_ROOFLINE = "on the roofline"
    NAME_CLASH = "has the name of a result of the roofline, which ignores it"
    NO_FLOPS = "has no sound flop count, so it is not on the roofline"
    NO_TRAFFIC = "has no sound count of memory traffic, so it is not on the roofline"
    NO_FRACTION = "has no flops and no traffic, or no ceiling"
    ABOVE_ROOF = "is far above its roof: its counters, or the machine's peaks, are wrong"
    NO_ACTIVITY = "has neither pipe nor DRAM activity, so it is not on the roofline"
    LOW_COVERAGE = (
        "its samples cover less than `diagnosis.min_coverage`, so it is not on the roofline"
    )
    NO_PEAKS = "{model} has no ceilings, so no intensity: add it under `diagnosis.peaks`"
    SHARED_CARD = "has the readings of a card that it shared, so it is not on the roofline"
    SUSPENDED = "was suspended while it was sampled, so it is not on the roofline"
    DOUBTFUL = "has doubtful readings, so it is not on the roofline"
    ASSUMED_FP16 = "has tensor work of unknown precision, so its flop rate assumes FP16"
    NO_TENSOR_PEAK = "has tensor work on integers or with no listed peak, so no flop rate"
    CLASSIFIED = "classified"
    PARTIAL_DOMAIN = "fills a memory domain only in part, so it is not classified"
    CLASS_UNKNOWN = "lacks a pipe and is under the cut in the others, so its class is unknown"
    NOT_SAMPLED = "not in the random sample of `diagnosis.max_rows`"


class Withheld(StrEnum):
    """Why a job does not get advice that its own figures suggest."""

    DOUBTFUL = "gets no `{finding}`, which would rest on a doubtful value"
    SHARED_CARD = "gets no `{finding}`, as its readings are those of a card that it shared"
    SUSPENDED = "gets no `{finding}`, as it was suspended while it was sampled"
    BEYOND_JOB = "gets no `{finding}`, as its readings cover more GPUs or time than it held"
    UNFINISHED = "gets no `{finding}`, as it has not ended"
    TIMED_OUT = "gets no `{finding}`, as an attempt or array task ran out of time"
    OUT_OF_MEMORY = "gets no `{finding}`, as a step, attempt or array task ran out of memory"
    PARTIAL_PEAK = (
        "gets no `{finding}`, as its peak may be that of only some of its tasks or steps (export "
        "NTasks or TRESUsageInTot, and Start and End)"
    )
    NOT_MEASURED = "gets no `{finding}`, as what another attempt needed is unknown"
    NEEDED_MORE = "gets no `{finding}`, as it needed more over all its attempts or array tasks"
    FULLEST_NODE = "gets no `{finding}`, as one of its nodes may have been nearly full"


class Peak(StrEnum):
    """What the column `peaks_from_data` lists, with a comma and a space between."""

    FLOPS = "flop rate"
    BANDWIDTH = "bandwidth"
    CORE_BANDWIDTH = "one core's bandwidth"


class NoClassifier(StrEnum):
    TURNED_OFF = "the config sets `diagnosis.classify` to false"
    ONE_CLASS = "no run is known to be {label}"
    ONE_APPLICATION = "only one application has {label} runs, and holding it out leaves none"
    NO_FEATURES = "no measurement is left to learn from"


class CacheVerdict(StrEnum):
    BOTH_LEAD = "both lead"
    MISSES_LEAD = "misses lead"
    REFERENCES_LEAD = "references lead"
    NEITHER_LEADS = "neither leads"
    MISSES_DO_NOT_LEAD = "misses do not lead"
    REFERENCES_DO_NOT_LEAD = "references do not lead"
    NOT_MEASURED = "not measured"
