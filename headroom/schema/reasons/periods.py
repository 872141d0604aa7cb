"""The wording in tables by period."""

from enum import StrEnum


class NoticeStatus(StrEnum):
    DUE = "due"
    LAPSED = "lapsed"
    SUPERSEDED = "superseded"
    TOO_FEW_HOURS = "too few hours"
    NEEDS_MEMORY = "needs the memory"
    EXCLUDED = "excluded"
    COOLING_OFF = "cooling off"
    TOLD = "told already"
    UNKNOWN = "unknown"
