# Python comes from conda-forge. The packages are declared in pyproject.toml and locked in requirements.lock.
name: avlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - pip:
      - -c requirements.lock
      - -e .[book,test]
