name: spechpc-multinode
kind: campaign
description: >-
  LIKWID logs of nine SPEChpc 2021 applications on 1 to 16 Sapphire Rapids nodes. Afzal, Hager and
  Wellein, PMBS 2023, doi 10.5281/zenodo.8338037. GPL-3.0.
origin:
  repository: https://github.com/RRZE-HPC/PMBS23-AD
  commit: 1e4aa08177e755c0ebd43cb23b7c24e76fdb5ae9
  paths: [Output_small_ClusterB/MEM_DP/*]
  digest: 8c0b38d6a6bd3e741a22f2b8821b262a36ce07379297e896afc5461b4f46e4c9
runs: [{path: downloads/spechpc-multinode.tar.gz, format: spechpc}]
axes: [nodes]
tasks:
  - name: nodes
    title: Runtime on 5 to 16 nodes, from 1, 2 and 4
    role: confirmation
    target: runtime_s
    reference: {nodes: [1, 2, 4]}
    where: {nodes: [5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16]}
    models: [corrected_amdahl, rule_of_thumb, amdahl, random_forest, selected]
    seeds: 2 # The first model has no randomness.
