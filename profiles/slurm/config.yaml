# ./run snakemake --profile profiles/slurm all
# It adds to profiles/default. Each job's memory, time and GPU follow from workflow/costs.tsv.
executor: slurm
jobs: 200
# For the small jobs that stay on the submitting host.
local-cores: 2
# A retry asks for twice the memory and time. EM, LSTMs and NMT go on from their checkpoints.
retries: 2
keep-going: true
latency-wait: 60
# Without an accounting database, the plugin's default would wait for a failed job forever.
slurm-status-command: squeue
# Name your account and partitions here, unless the cluster's defaults will do.
# default-resources:
#   slurm_account: my-account
#   slurm_partition: cpu
# set-resources:
#   train_nmt:
#     slurm_partition: gpu
