name: spechpc
kind: campaign
description: >-
  LIKWID logs of nine SPEChpc 2021 applications on Ice Lake and Sapphire Rapids nodes. Afzal, Hager
  and Wellein, PMBS 2023, doi 10.5281/zenodo.8338037. GPL-3.0.
origin:
  repository: https://github.com/RRZE-HPC/PMBS23-AD
  commit: 1e4aa08177e755c0ebd43cb23b7c24e76fdb5ae9
  paths: [Output_tiny_ClusterA/*, Output_tiny_ClusterB/*]
  digest: e1e83716896bcd28bf2e76d939c2cba0bcd87ddd50521f426bf77dc85a49d1fc
runs: [{path: downloads/spechpc.tar.gz, format: spechpc}]
axes: [cores]
# The only counter set that every application has.
runtime_sets: [MEM_DP]
tasks:
  - name: scaling-icelake
    title: Runtime on more cores of Ice Lake
    role: development
    target: runtime_s
    reference: {cores: 1}
    where: {machine: icelake}
    models: &models
      [random_forest, rule_of_thumb, ridge, gradient_boosting, mlp, deep_ensemble, roofline,
       hybrid, selected]
  - name: scaling-sapphirerapids
    title: Runtime on more cores of Sapphire Rapids
    role: development
    target: runtime_s
    reference: {cores: 1}
    where: {machine: sapphirerapids}
    compare_with: scaling-icelake
    models: *models
  - name: transfer
    title: Runtime on Sapphire Rapids, from Ice Lake
    role: development
    target: runtime_s
    reference: {machine: icelake}
    models: *models
  - name: efficiency
    title: Efficiency factor on Ice Lake, from the same run
    target: runtime_s
    anchor: cycle_time_s
    where: {machine: icelake} # The other machine lacks memory traffic above 39 ranks.
    models: [random_forest, mlp]
    optional: true
    ladder:
      - {name: one_counter, features: [instructions, cycles_per_instruction]}
      - {name: one_set, features: [flops*, bytes*]}
      - {name: full, features: ["*_bytes*", tlb_misses*, ICACHE_64B_IFTAG_MISS]}
