#!/bin/sh
# properties = {properties}
# The scheduler may forget how a job ended, so a job that succeeds leaves a mark for status.sh.
({exec_job}) && touch ".snakemake/cluster_logs/$SLURM_JOB_ID.succeeded"
