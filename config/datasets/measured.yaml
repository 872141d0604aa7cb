name: measured
kind: campaign
description: >-
  Fourteen real programs at three sizes, timed on one core of a shared virtual machine. The counts
  are cachegrind's, so they are simulated. docs/reference/datasets.md has the method.
runs: [{path: results/measured/raw/collected.tar.gz}]
axes: [size]
# These settings were fixed before any held-out error was seen.
tasks:
  - name: counts
    title: Runtime from simulated counts
    target: runtime_s
    ladder:
      - {name: instructions, features: [instructions]}
      - {name: cache, features: [l1d_references, l1d_misses, l1i_misses, cache_misses]}
      - {name: full, features: [branches, branch_misses]}
    models: [ridge, random_forest]
    curves: {levels: [0.5], draws: 2}
    seeds: 3
