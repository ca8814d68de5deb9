#!/usr/bin/env bash
# Checks every node of the job into one shared folder, and prints the fleet's summary:
#
#   sbatch --nodelist='gpu[001-500]' --gpus-per-node=8 check.sbatch /shared/accept [CHECK OPTIONS]
#
# The job's exit code is the summary's. Set MANGEKYO if the command is not on the nodes' PATH.
#SBATCH --job-name=mangekyo-check
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=15
#SBATCH --no-kill
set -euo pipefail

folder=${1:?give a folder that every node can write}
shift
export MANGEKYO=${MANGEKYO:-mangekyo}
mkdir -p -- "$folder"
# Appended, so that a large fleet can be checked by several jobs.
echo "$SLURM_JOB_NODELIST" >>"$folder/expected-nodes.txt"

# A node that fails, dies or overruns must not end the others, or the summary.
# shellcheck disable=SC2016  # each node expands its own variables
srun --time=10 --no-kill --kill-on-bad-exit=0 --wait=0 --whole --label bash -c '
  exec "$MANGEKYO" check --node "$SLURMD_NODENAME" --no-save \
    ${SLURM_GPUS_ON_NODE:+--expect-gpus "$SLURM_GPUS_ON_NODE"} "$@" >/dev/null
' check --output "$folder" "$@" || true

exec "$MANGEKYO" check --fleet "$folder"
