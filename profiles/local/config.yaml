# One machine: all of its cores, and one training job at a time on its GPU.
cores: all
resources:
  gpu: 1 # the number of GPUs that training jobs may hold at once
keep-going: true
