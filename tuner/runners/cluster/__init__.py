"""Run solvers on a Dask cluster. `station` and `inspection` are the parts that run on workers."""
