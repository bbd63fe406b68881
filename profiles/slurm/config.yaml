# snakemake --profile profiles/slurm; see docs/cluster.md.
executor: slurm
software-deployment-method: [conda]
jobs: 200
cores: 1 # so that a batch runs its searches one after another
local-cores: 2
group-components: [short=20, medium=5]
retries: 2
keep-going: true
latency-wait: 60
# Works without an accounting database. With one, sacct tells why a job failed.
slurm-status-command: squeue
# Uncomment and fill in where your cluster needs them.
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition
