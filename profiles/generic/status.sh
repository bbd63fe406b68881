#!/bin/sh
# Prints running, success or failed for the job with this id.
job=${1%%;*}
# A job that isn't listed counts as ended, so the user's own filters must not hide it.
unset SQUEUE_ACCOUNT SQUEUE_LICENSES SQUEUE_NAMES SQUEUE_PARTITION SQUEUE_QOS SQUEUE_USERS
state=$(squeue --all --noheader --states=all --format=%T --jobs="$job" 2>&1)
case $state in
  COMPLETED) echo success ;;
  FAILED | CANCELLED | TIMEOUT | OUT_OF_MEMORY | NODE_FAIL | BOOT_FAIL | DEADLINE | PREEMPTED) echo failed ;;
  # Slurm forgets a job MinJobAge after its end.
  *"Invalid job id"* | "") [ -e ".snakemake/cluster_logs/$job.succeeded" ] && echo success || echo failed ;;
  *) echo running ;; # also when the scheduler doesn't answer
esac
