#include "tables/nvidia.h"

#include "base/text.h"

bool library_is_gpu(const char *name)
{
    static const char *const families[] = {
        "libcublas*",  "libcudart*",   "libcudnn*",      "libcufft*",    "libcufile*", "libcupti*",
        "libcurand*",  "libcusolver*", "libcusparse*",   "libcutensor*", "libnccl*",   "libnpp*",
        "libnvblas*",  "libnvinfer*",  "libnvJitLink*",  "libnvjpeg*",   "libnvperf*", "libnvrtc*",
        "libnvshmem*", "libnvvm*",     "libnvToolsExt*", NULL,
    };
    return text_matches_any(name, families) &&
           (text_ends(name, ".so") || text_matches(name, "*.so.[0-9]*"));
}

bool library_is_driver(const char *name)
{
    static const char *const names[] = { "libcuda.so*", "libnvidia-*.so*", "libnvcuvid.so*", NULL };
    return text_matches_any(name, names);
}

/* libcrypt.so.1 and libnsl.so.1 left glibc, and newer hosts lack them. */
bool library_is_glibc(const char *name)
{
    static const char *const names[] = {
        "libc.so.6",    "libm.so.6",      "libdl.so.2",  "libpthread.so.0", "librt.so.1",
        "libutil.so.1", "libresolv.so.2", "libanl.so.1", "libmvec.so.1",    "ld-linux-x86-64.so.2",
        NULL,
    };
    return text_matches_any(name, names);
}

bool library_is_manylinux(const char *name)
{
    static const char *const names[] = { "libstdc++.so.6", "libgcc_s.so.1", "libz.so.1", NULL };
    return text_matches_any(name, names);
}
