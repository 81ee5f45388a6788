/* Embeds Python as R's reticulate does. Usage: embed LIBPYTHON CODE */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *python = argc == 3 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
    if (!python) {
        fprintf(stderr, "cannot load Python: %s\n", dlerror());
        return 2;
    }
    void (*initialize)(void) = (void (*)(void))dlsym(python, "Py_Initialize");
    int (*run)(const char *) = (int (*)(const char *))dlsym(python, "PyRun_SimpleString");
    void (*finalize)(void) = (void (*)(void))dlsym(python, "Py_Finalize");
    initialize();
    int result = run(argv[2]);
    finalize();
    return result != 0;
}
