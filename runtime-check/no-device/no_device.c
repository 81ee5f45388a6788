/* On a node with no driver this replaces libcuda.so.1, so that a framework that links it can be
 * imported. It is on no search path, and only the start-up hook loads it. */

enum {
    CUDA_ERROR_NO_DEVICE = 100
};

/* The caller's arguments are simply not read. */
#define DRIVER_FUNCTION(name)                                                                      \
    int name(void);                                                                                \
    int name(void)                                                                                 \
    {                                                                                              \
        return CUDA_ERROR_NO_DEVICE;                                                               \
    }
#include "no-device/functions.def"

int cuGetErrorName(int code, const char **name);
int cuGetErrorString(int code, const char **text);

int cuGetErrorName(int code, const char **name)
{
    (void)code;
    *name = "CUDA_ERROR_NO_DEVICE";
    return 0;
}

int cuGetErrorString(int code, const char **text)
{
    (void)code;
    *text = "this node has no NVIDIA driver";
    return 0;
}
