# The whole study: the bundled data sets and the public ones.
# Add `--config mirror=DIR` to read DIR/<dataset>.tar.gz instead of downloading.
datasets:
  - sample-fleet
  - sample-campaign
  - measured
  - spechpc
  - spechpc-multinode
  - gpu-dvfs
  - codelets
  - hecbench
  - ecosched
  - h100
  - alibaba-genai
