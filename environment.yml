# The whole toolchain, without root. Only the NVIDIA driver has to be on the machine.
#   conda env create -f environment.yml && conda activate synclab
name: synclab
channels:
  - conda-forge
  - nodefaults
dependencies:
  # CUDA 12 runs on more drivers (525 and later) and more GPUs (Maxwell and later) than CUDA 13.
  - cuda-version=12.9
  - cuda-nvcc
  - cuda-cudart-dev
  - cuda-cudart-static
  - cuda-nvtx-dev
  - cuda-cuobjdump
  - gxx=14
  - cmake>=3.25
  - make
  - benchmark
  - gtest
  - python=3.12
  - pip
  - matplotlib-base>=3.8
  - scipy>=1.11
  - jinja2>=3.1
  - typer>=0.12
  - rich>=13
  - pytest>=7
  - pytest-xdist>=3.2
