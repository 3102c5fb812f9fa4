# Snakemake always reads this profile. It lets the run after a crash or a power cut finish the job.
rerun-incomplete: true
