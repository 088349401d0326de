"""shannoncode inside numcodecs, Zarr, fsspec and Dask."""
