name: gpu-dvfs
kind: campaign
description: >-
  nvprof counters of 30 kernels over core and memory clocks. Wang and Chu, ICPADS 2018. No licence
  is stated.
origin:
  repository: https://github.com/HKBU-HPML/NV-DVFS-Benchmark
  commit: bc70c555d590be38900eff55300d61dc18e56aea
  paths:
    - csvs/raw/gtx980-low-dvfs-real-small-workload-Performance-Power.csv
    - csvs/raw/p100-dvfs-real-Performance-Power.csv
    - csvs/raw/v100-dvfs-real-Performance-Power.csv
  digest: 15213db019dcce2eab0cf770c77424e2d44490c1e59fa5b0804ee28f34c41721
runs: [{path: downloads/gpu-dvfs.tar.gz, format: gpu-dvfs}]
axes: [core_mhz, memory_mhz]
tasks:
  - name: clocks-gtx980
    title: Runtime at lower clocks of a GTX 980
    role: development
    target: runtime_s
    reference: &highest {core_mhz: max, memory_mhz: max}
    where: {machine: gtx980}
    models: &models
      [random_forest, rule_of_thumb, ridge, gradient_boosting, mlp, deep_ensemble, roofline,
       hybrid, selected]
  - name: clocks-p100
    title: Runtime at lower clocks of a P100
    role: confirmation
    target: runtime_s
    reference: *highest
    where: {machine: p100}
    models: *models
  - name: clocks-v100
    title: Runtime at lower clocks of a V100
    role: confirmation
    target: runtime_s
    reference: *highest
    where: {machine: v100}
    compare_with: clocks-p100
    models: *models
