"""What is known about a campaign's machines before anything is measured on them."""

from headroom.settings.base import Count, Positive, Settings


class Machine(Settings, title="A machine"):
    """One node or one GPU of a campaign. Give what you know; models fit the rest."""

    cores: Count | None = None
    """Cores in the node."""
    memory_domains: Count | None = None
    """NUMA domains in the node."""
    clock_mhz: Positive | None = None
    """The core clock, where it is no axis."""
    flops_per_cycle: Positive | None = None
    """One core's peak, in double precision."""
    bandwidth_gb_per_s: Positive | None = None
    """The whole node's memory bandwidth."""
    core_bandwidth_gb_per_s: Positive | None = None
    """The memory bandwidth that one core can draw."""
    peak_gflop_per_s: Positive | None = None
    """The whole node's or GPU's peak, where it does not follow from a clock."""
    fp64_gflop_per_s: Positive | None = None
    """For a GPU whose `peak_gflop_per_s` is in single precision, the peak in double precision."""
    bytes_per_memory_clock: Positive | None = None
    """For a GPU, peak bandwidth over the axis `memory_mhz`."""
    fp32_per_clock: Positive | None = None
    """For a GPU, peak single-precision flops over the axis `core_mhz`."""
    fp64_per_clock: Positive | None = None
    """The same in double precision."""

    @property
    def cores_per_domain(self) -> float | None:
        if self.cores is None or self.memory_domains is None:
            return None
        return self.cores / self.memory_domains

    def domain_bytes_per_s(self, memory_mhz: float | None = None) -> float | None:
        """The peak bandwidth of one memory domain. A GPU is one domain."""
        if self.bytes_per_memory_clock is not None and memory_mhz is not None:
            return self.bytes_per_memory_clock * memory_mhz * 1e6
        if self.bandwidth_gb_per_s is None:
            return None
        return self.bandwidth_gb_per_s * 1e9 / (self.memory_domains or 1)
