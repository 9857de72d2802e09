# What CI installs from conda-forge. PyPI's PyTorch and torchvision need gigabytes of CUDA libraries.
channels:
  - conda-forge
dependencies:
  - python=3.12.15
  - pip=26.2.1
  - numpy=2.5.4
  - pillow=12.3.0
  - pytorch-cpu=2.13.0
  - torchvision=0.28.0=cpu*
