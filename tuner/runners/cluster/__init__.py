"""Run solvers on a Dask cluster. Only `on_worker` and `requirements` run on the workers."""
