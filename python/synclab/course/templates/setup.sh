#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the autograder's image.
set -euo pipefail
cd /autograder/source

apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
  bubblewrap g++ python3 python3-pip

# CUDA's headers and nvcc come from NVIDIA's own packages, under NVIDIA's licence.
# They lie outside source/, which the compiler cannot read.
python3 -m pip install --target ../cuda 'nvidia-cuda-runtime==13.*' 'nvidia-cuda-crt==13.*' \
  'nvidia-cuda-nvcc==13.*' 'nvidia-cuda-cccl==13.*'

# All but the answers is compiled here, and not for each submission.
PYTHONPATH="$PWD:/autograder/cuda" XDG_CACHE_HOME="$PWD/cache" \
  python3 -m synclab.course.gradescope --prepare
