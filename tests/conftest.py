import torch
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=20, database=None)
settings.load_profile("seeded")

# Training then gives the same weights on any number of cores, and does not crawl on a busy machine.
torch.set_num_threads(1)
