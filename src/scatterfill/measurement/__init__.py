"""What is measured: acquisitions, masks, noise and the files that hold them."""
