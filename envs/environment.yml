# What pip cannot supply on every platform. The rest is in requirements.txt.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pytorch-cpu=2.13.0
  - pynini=2.1.7
  - git
  - pip
  - setuptools
  - actionlint
  # For building KenLM.
  - libboost-devel=1.91
  - cxx-compiler
  - cmake
  - make
