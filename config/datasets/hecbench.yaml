name: hecbench
kind: campaign
description: >-
  Nsight Compute profiles of the kernels of 332 HeCBench benchmarks on four GPUs. Bolet,
  Georgakoudis, Menon, Parasyris, Hasabnis, Estes, Cameron and Oren, HPDC 2025, doi
  10.1145/3731545.3743645. No licence is stated.
origin:
  repository: https://github.com/scientific-computing-user/gpuFLOPBench
  commit: d77dd5b17d57263610e615d0443b39f51daa6bff
  paths: [data/kernel-performance.csv, downloads/all-NCU-GPU-Data-with-IMIX.csv.gz]
  digest: 8aba07b2c948fe762766be2ea916ba20c60cc15b51042670a336a503dd2454ee
runs: [{path: downloads/hecbench.tar.gz, format: hecbench}]
axes: [kernel, api, block_threads, grid_blocks]
runtime_sets: [roofline]
# The repository's own figures, at default clocks.
machines:
  a100: {peak_gflop_per_s: 19490, fp64_gflop_per_s: 9750, bandwidth_gb_per_s: 1555}
  rtx3080: {peak_gflop_per_s: 30550, fp64_gflop_per_s: 477, bandwidth_gb_per_s: 760}
  a10: {peak_gflop_per_s: 15620, fp64_gflop_per_s: 244, bandwidth_gb_per_s: 600}
  h100: {peak_gflop_per_s: 66910, fp64_gflop_per_s: 33450, bandwidth_gb_per_s: 3360}
diagnosis:
  # Each has the flops or the memory traffic in it.
  ingredients: ["*_ops_per_byte", l1_to_dram_bytes_ratio]
  # These are counted in cycles, so with the instructions they give the time away.
  proxies: [ipc_active, smsp_active_cycle_share, avg_warp_latency_*, "*_stall_ratio"]
  # Explaining takes time in proportion to both.
  max_rows: 1000
  seeds: 2
tasks:
  - &task
    name: to-3080
    title: Kernel time on an RTX 3080, from a profile on an A100
    role: development
    target: runtime_s
    reference: {machine: a100}
    where: {machine: rtx3080}
    folds: 10
    curves: {draws: 2}
    models: [cross_machine, selected]
    # After the launch shape, which is the first rung.
    ladder:
      - {name: time, features: [runtime_s]}
      - {name: flops_bytes, features: [flop*, bytes*, integer_ops]}
      - {name: static_mix, features: [static_*]}
      - name: full
        features: ["*_ratio", "*_share", "*_rate", "*_per_*", ipc_active, issue_to_exec]
  - <<: *task
    name: to-a10
    title: Kernel time on an A10, from a profile on an A100
    role: confirmation
    where: {machine: a10}
  - <<: *task
    name: to-h100
    title: Kernel time on an H100, from a profile on an A100
    role: confirmation
    where: {machine: h100}
  # The tasks above lack the last two rungs' features on a fifth of their rows. This has them all.
  - <<: *task
    name: counters-3080
    title: Kernel time on an RTX 3080, for the kernels that have counters
    where: {machine: rtx3080, has_counters: 1}
    models: [cross_machine, mlp]
    seeds: 3
