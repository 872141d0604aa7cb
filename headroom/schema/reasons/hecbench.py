"""The audit's reasons for the data set hecbench."""

from enum import StrEnum


class KernelReason(StrEnum):
    SAME_NAME = "different kernels under one shortened name"
    NOT_ON_ALL = "a kernel and launch shape that not all four GPUs have"
    NO_KERNEL = "counters of no kernel that is kept"
    AMBIGUOUS = "counters of a kernel that lacks a single match on one of the GPUs"
    HALF_PRECISION = "includes half-precision operations, which some GPUs count for plain moves"
    NO_PERCENTAGE = "is named as a percentage, and is none"
    EMPTY = "is empty"
    OVER_100 = "a hit rate is over 100%, so it is unknown"
    OPCODE = "counts one opcode or the code's labels, and only classes of instruction are kept"
