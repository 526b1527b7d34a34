# conda env create -f environment.yml && conda activate railnb
name: railnb
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - pip:
      - .
