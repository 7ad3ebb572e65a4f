name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: debian:12
      # Docker's defaults forbid the user namespaces that the sandbox's tests need.
      options: --privileged
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates g++ git python3-venv
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - name: Install micromamba and CUDA 13
        uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          micromamba-root-path: /opt/conda
          environment-name: cuda
          init-shell: none
          create-args: >-
            cuda-version=13.0 cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static
            cuda-driver-dev cuda-cupti-dev cuda-nvtx-dev
      - run: PATH=$PATH:/opt/conda/envs/cuda/bin bash .ci/run
