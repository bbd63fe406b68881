# For any scheduler with a submit command; see docs/cluster.md. The commands here are Slurm's.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  mkdir -p .snakemake/cluster_logs && sbatch --parsable --cpus-per-task={threads}
  --mem={resources.mem_mb} --time={resources.runtime} --output=.snakemake/cluster_logs/%j.log
# Without a status command, Snakemake would wait for ever on a job that the scheduler killed.
cluster-generic-status-cmd: status.sh
jobscript: jobscript.sh
cluster-generic-cancel-cmd: scancel
software-deployment-method: [conda]
jobs: 200
cores: 1 # so that a batch runs its searches one after another
local-cores: 2
group-components: [short=20, medium=5]
retries: 2
keep-going: true
latency-wait: 60
