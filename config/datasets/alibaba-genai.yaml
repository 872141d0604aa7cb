name: alibaba-genai
kind: fleet
description: >-
  GPU utilisation and memory of image-generation serving pods in production, over 23 hours. Each
  pod counts as a job on one GPU. Lin et al., SoCC 2025. Its README allows research and study.
origin:
  repository: https://github.com/alibaba/clusterdata
  commit: 7a6c496e4f4b6ce6150be8f881cb051bf2abff42
  paths:
    - cluster-trace-v2026-GenAI/pod_gpu_duty_cycle_anon.tar.gz
    - cluster-trace-v2026-GenAI/pod_gpu_memory_used_bytes_anon.tar.gz
  digest: 47a2b76f7f174156cfc1f82a051e6f91ea068d1dbf81c5998a5afcbfa5c021ea
timezone: UTC
telemetry: [{path: downloads/alibaba-genai.tar.gz, format: alibaba-genai}]
waste: {metric: gpu_util} # There is no occupancy.
