"""Studies: from config.yaml to a plan of jobs, and the work that each job does."""
