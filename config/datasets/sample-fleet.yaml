name: sample-fleet
kind: fleet
description: >-
  Ten weeks of two invented clusters, sampled every five minutes: alder has 16 A100s and a CPU
  partition, and birch has 8 H100s.
synthetic: true
timezone: America/Los_Angeles
jobs: [{path: results/sample-fleet/raw/sacct.txt, format: sacct}]
telemetry: [{path: results/sample-fleet/raw/ldms.tar.gz, format: ldms}]
applications:
  lattice: ^lattice-
  stencil: ^stencil-
  molecules: ^molecules-
  materials: ^materials-
  climate: ^climate-
  plasma: ^plasma-
  transformer: ^transformer-
  vision: ^vision-
  cosmology: ^cosmology-
  tinykernels: ^tinykernels-
  dataloader: ^dataloader-
  inference: ^inference-
  assembler: ^assembler-
  solver: ^solver-
  script: ^script-
capacity:
  clusters: {alder: {gpus: 16, cores: 448}, birch: {gpus: 8, cores: 128}}
  partitions: {gpu: {gpus: 24, cores: 384}, cpu: {cores: 192}}
energy: {pue: 1.3, price_per_kwh: 0.2, currency: $, carbon_g_per_kwh: 250}
diagnosis:
  seeds: 2 # Few, to keep the default run short.
  rows_explained: 2
  advice: {smaller_gpu: {options: [t4, a100-1g.5gb, a100-2g.10gb, a100-3g.20gb]}}
