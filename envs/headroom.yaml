# For `--sdm conda`. The published results come from the lock, requirements.txt.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - git
  - jinja2
  - pydantic>=2.11
  - matplotlib-base
  - numpy>=2
  - openpyxl
  - pandas>=3
  - psutil
  - pyarrow>=25
  - python-isal
  - python-xxhash
  - pytz
  - pyyaml
  - scikit-learn
  - scipy
  - statsmodels
  - tabulate
  - pip
  - pip: [chardet>=7.8, clustershell, lime, plotly, shap, tqdm, tsfresh]
