#include "tables/framework.h"

const struct framework frameworks[] = {
    { "tensorflow", "TensorFlow", .pypi = { "tensorflow-gpu", "tensorflow" },
      .aliases = { "tensorflow-cpu", "tensorflow-intel", "tensorflow-macos" },
      .nightly = "tf-nightly", .modules = "tensorflow", .avx_since = "1.6",
      .old_xla_variable = "TF_XLA_FLAGS", .old_xla_until = "1.13" },
    /* The GPU code in its library for linear algebra is MAGMA's, which is second to cuSOLVER. */
    { "torch", "PyTorch", .pypi = { "torch" }, .conda = { "pytorch", "libtorch" },
      .companions = { "triton" }, .builds = "https://download.pytorch.org/whl",
      .side_libraries = { "libtorch_nvshmem.so", "libtorch_cuda_linalg.so" },
      .modules = "torch triton", .no_ptx_since = "1.6" },
    { "jax", "JAX", .pypi = { "jax" }, .compiled = { "jaxlib", "jax-cuda*" },
      .modules = "jax jaxlib", .is_often_a_dependency = true },
    { 0 },
};

const struct framework *framework_named(const char *name)
{
    for (const struct framework *framework = frameworks; framework->name; framework++) {
        if (text_equal(framework->name, name))
            return framework;
    }
    return NULL;
}

const struct framework *framework_of_package(const char *package)
{
    for (const struct framework *framework = frameworks; framework->name; framework++) {
        if (text_matches_any(package, framework->pypi) ||
            text_matches_any(package, framework->conda) ||
            text_matches_any(package, framework->compiled))
            return framework;
    }
    return NULL;
}

const struct framework *framework_of_project(const char *project)
{
    for (const struct framework *framework = frameworks; framework->name; framework++) {
        if (text_matches_any(project, framework->pypi) ||
            text_matches_any(project, framework->aliases))
            return framework;
    }
    return NULL;
}

const char *framework_pypi_name(const char *conda_name)
{
    const struct framework *framework = framework_of_package(conda_name);
    return framework && text_equal(framework->conda[0], conda_name) ? framework->name : conda_name;
}

struct texts framework_modules(struct arena *arena)
{
    struct texts modules = { 0 };
    for (const struct framework *framework = frameworks; framework->name; framework++)
        LIST_ADD(arena, &modules, framework->modules);
    return texts_split(arena, texts_join(arena, &modules, " "), " ");
}
