"""Optimising many files, each in a supervised process, on this machine or on a Dask cluster."""
