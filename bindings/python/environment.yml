# What CI installs from conda-forge. PyPI's PyTorch would bring gigabytes of CUDA libraries.
channels:
  - conda-forge
dependencies:
  - python=3.13.16
  - pip=26.2.1
  - numpy=2.5.4
  - pytorch-cpu=2.14.1
