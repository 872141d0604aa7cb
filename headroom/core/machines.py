"""What is known about a campaign's machines before anything is measured on them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Machine:
    """One node, or one GPU. Whatever is unknown is None."""

    cores: int | None = None
    memory_domains: int | None = None
    clock_mhz: float | None = None
    flops_per_cycle: float | None = None
    bandwidth_gb_per_s: float | None = None
    bytes_per_memory_clock: float | None = None
    core_bandwidth_gb_per_s: float | None = None
    peak_gflop_per_s: float | None = None
    fp32_per_clock: float | None = None
    fp64_per_clock: float | None = None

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
