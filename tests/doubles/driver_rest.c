/* Whatever else TensorFlow 1.x binds at load time answers "not supported". driver.c overrides. */
#define DRIVER_FUNCTION(name)                                                                      \
    __attribute__((weak, visibility("default"))) int name(void);                                   \
    int name(void)                                                                                 \
    {                                                                                              \
        return 801;                                                                                \
    }
#include "no-device/functions.def"
/* cuDNN 9 for CUDA 13 links these. */
DRIVER_FUNCTION(cuTensorMapEncodeIm2col)
DRIVER_FUNCTION(cuTensorMapEncodeTiled)
