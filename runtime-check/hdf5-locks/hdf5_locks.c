/* HDF5 refuses a file that it cannot lock, and its own switch turns locks off for every file. This
 * library stands between HDF5 and flock(), so that only a file system without locks goes without.
 * The start-up hook loads it once HDF5 is in the process. */
#include <elf.h>
#include <errno.h>
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    KERNEL_NOT_SUPPORTED = 524 /* Cray's DVS lets this internal number out. */
};

void hdf5_locks_take_over(void);

static int lock_if_possible(int fd, int operation)
{
    if (flock(fd, operation) == 0)
        return 0;
    int cause = errno;
    if (cause == ENOSYS || cause == ENOLCK || cause == EOPNOTSUPP || cause == KERNEL_NOT_SUPPORTED)
        return 0;
    return -1;
}

static void *pointer_to(uintptr_t address)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader's tables hold addresses as numbers
    return (void *)address;
}

/* Returns 0 if the library has no such entry. glibc has already made the addresses absolute. */
static uintptr_t dynamic_value(const struct dl_phdr_info *library, Elf64_Sxword tag)
{
    for (size_t i = 0; i < library->dlpi_phnum; i++) {
        if (library->dlpi_phdr[i].p_type != PT_DYNAMIC)
            continue;
        const Elf64_Dyn *entry = pointer_to(library->dlpi_addr + library->dlpi_phdr[i].p_vaddr);
        for (; entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag == tag)
                return entry->d_un.d_val;
        }
    }
    return 0;
}

/* Points each of the library's slots for flock() that this table of relocations fills at ours. */
static void rebind(const struct dl_phdr_info *library, Elf64_Sxword table_tag,
                   Elf64_Sxword size_tag)
{
    const Elf64_Sym *symbols = pointer_to(dynamic_value(library, DT_SYMTAB));
    const char *names = pointer_to(dynamic_value(library, DT_STRTAB));
    const Elf64_Rela *table = pointer_to(dynamic_value(library, table_tag));
    size_t count = dynamic_value(library, size_tag) / sizeof(*table),
           page_bytes = (size_t)getpagesize();
    for (size_t i = 0; i < count; i++) {
        if (strcmp(names + symbols[ELF64_R_SYM(table[i].r_info)].st_name, "flock") != 0)
            continue;
        uintptr_t slot = library->dlpi_addr + table[i].r_offset;
        if (mprotect(pointer_to(slot - slot % page_bytes), page_bytes, PROT_READ | PROT_WRITE) == 0)
            *(uintptr_t *)pointer_to(slot) = (uintptr_t)lock_if_possible;
    }
}

static int visit(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    (void)context;
    if (strstr(library->dlpi_name, "/libhdf5")) {
        rebind(library, DT_JMPREL, DT_PLTRELSZ);
        rebind(library, DT_RELA, DT_RELASZ);
    }
    return 0;
}

/* Wheels bring their own copies of HDF5, so there may be several. */
void hdf5_locks_take_over(void)
{
    dl_iterate_phdr(visit, NULL);
}
