# The Python extension module.
