# The build writes this module for each bundle.
XLA_VARIABLE: str  # the variable that the framework reads XLA's flags from; "" without CUDA
XLA_FOLDER: str  # XLA's data directory, below the bundle's root
LINKS_DRIVER: str  # the top-level modules that link libcuda.so.1, separated by spaces
