#!/usr/bin/env bash
# Grades a class as a job array, and then writes the CSV. Run it again to resume.
set -euo pipefail
if [[ $# -lt 2 || ! $1 =~ ^[1-9][0-9]*$ || ! -e $2 ]]; then
  echo "usage: $0 TASKS DIR [EXERCISE...] [--out DIR]" >&2
  exit 2
fi
command -v synclab >/dev/null || { echo "$0: synclab is not on PATH." >&2; exit 2; }
job=$(dirname "$0")/grade.sbatch
tasks=$1
shift

array=$(sbatch --parsable --array="1-$tasks" --output=synclab-grade-%A_%a.log "$job" "$@")
# The last job also grades whatever a failed task left.
last=$(sbatch --parsable --dependency="afterany:${array%;*}" --output=synclab-grade-%j.log "$job" "$@")
echo "Job ${array%;*} grades. Then synclab-grade-${last%;*}.log says where the CSV is."
