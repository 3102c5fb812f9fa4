"""Datasets on disk: shards of shapes and far fields in Zarr, written by MPI ranks and read through Dask."""
