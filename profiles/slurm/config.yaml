# Your site: set the partitions and the account here, and nowhere else.
default-resources:
  slurm_partition: cpu
  # slurm_account: my_project
set-resources:
  train:
    slurm_partition: gpu
    tasks_per_gpu: 0 # one task, which starts a process for each GPU
  far_fields:
    tasks: 4 # MPI ranks for each shard; Slurm spreads them over nodes as it sees fit
    # Under plain srun every process would be rank 0 of 1. MPICH's other network module, UCX, has addresses too long
    # for Slurm's PMI2, and hangs now and then.
    mpi: "'env MPIR_CVAR_CH4_NETMOD=ofi srun --mpi=pmi2 --kill-on-bad-exit=1'"
set-threads:
  far_fields: 1
  train: 2
  evaluate: 1

executor: slurm
jobs: 100
retries: 2 # each asks for more memory and time
latency-wait: 60
slurm-status-command: squeue # works without an accounting database
slurm-init-seconds-before-status-checks: 3
