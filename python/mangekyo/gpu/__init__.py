"""Adapters, devices, kernels and frames: everything that touches a driver."""
