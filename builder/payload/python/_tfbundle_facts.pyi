# The build writes this module for each bundle.
XLA_VARIABLE: str  # the variable that the framework reads XLA's flags from; "" without CUDA
XLA_FOLDER: str  # XLA's data directory, below the bundle's root
XLA_FOLDER_BEFORE_CUDA_11: str  # the same for drivers that ptxas is too new for; or ""
LINKS_DRIVER: str  # the top-level modules that link libcuda.so.1, separated by spaces
JOB_VARIABLES: str  # the variables that mark a scheduler's job, separated by spaces
GRANT_VARIABLES: str  # those that list the GPUs that a job was granted
PREFIX_PATH: str  # the descriptor that stands for conda's prefix, as a path
FRAMEWORK: str  # the module of the framework that gets the GPU; or ""
WRONG_NUMBERS_FROM: int  # the first compute capability on which it computes wrongly, as 80; or 0
