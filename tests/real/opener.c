/* Opens libraries by name, as a framework does, and prints the file that each came from. */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int failures = 0;
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        struct link_map *map = NULL;
        if (library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0) {
            puts(map->l_name);
        } else {
            fprintf(stderr, "%s\n", dlerror());
            failures++;
        }
    }
    return failures > 0;
}
