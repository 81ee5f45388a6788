#include "engine/gpus.h"

#include <dlfcn.h>

enum {
    CAPABILITY_MAJOR = 75,
    CAPABILITY_MINOR = 76
};

void gpus_describe(FILE *out)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!driver)
        return;
    int (*start)(unsigned) = dlsym(driver, "cuInit");
    int (*get_count)(int *) = dlsym(driver, "cuDeviceGetCount");
    int (*get_device)(int *, int) = dlsym(driver, "cuDeviceGet");
    int (*get_name)(char *, int, int) = dlsym(driver, "cuDeviceGetName");
    int (*get_bus)(char *, int, int) = dlsym(driver, "cuDeviceGetPCIBusId");
    int (*get_attribute)(int *, int, int) = dlsym(driver, "cuDeviceGetAttribute");
    int count = 0;
    if (start(0) != 0 || get_count(&count) != 0)
        return;
    for (int i = 0; i < count; i++) {
        char name[256] = "", bus[32] = "";
        int device = 0, major = 0, minor = 0;
        get_device(&device, i);
        get_name(name, sizeof(name), device);
        get_bus(bus, sizeof(bus), device);
        get_attribute(&major, CAPABILITY_MAJOR, device);
        get_attribute(&minor, CAPABILITY_MINOR, device);
        fprintf(out, "device: %d, name: %s, pci bus id: %s, compute capability: %d.%d\n", i, name,
                bus, major, minor);
    }
}
