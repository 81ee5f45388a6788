#include "formats/elf_file.h"

#include <gelf.h>

enum {
    VERSION_INDEX_MASK = 0x7fff,
    VERSION_HIDDEN = 0x8000,
    TAG_RELR = 36, /* Older headers lack DT_RELR. */
    TABLE_LIMIT = 4096
};

/* Older headers lack GNU_PROPERTY_X86_ISA_1_NEEDED. */
#define PROPERTY_ISA_NEEDED 0xc0008002U

/* Tables are found through the program headers, as the loader finds them. */
struct parse {
    struct arena *arena, *scratch;
    Elf *elf;
    int fd;
    const Elf64_Phdr *segments;
    size_t segment_count;
    const Elf64_Dyn *tags;
    size_t tag_count;
    uint64_t tags_offset;
    const char *strings;
    uint64_t strings_size, run_path_start;
    struct elf_import *versions; /* The index is the version's, and `name` is unused. */
    struct elf_file *file;
    bool damaged;
};

void elf_file_init(void)
{
    elf_version(EV_CURRENT);
}

static uint64_t offset_of(struct parse *parse, uint64_t address)
{
    for (size_t i = 0; i < parse->segment_count; i++) {
        const Elf64_Phdr *segment = &parse->segments[i];
        if (segment->p_type == PT_LOAD && address >= segment->p_vaddr &&
            address - segment->p_vaddr < segment->p_filesz)
            return address - segment->p_vaddr + segment->p_offset;
    }
    parse->damaged = true;
    return 0;
}

static const void *table_at(struct parse *parse, uint64_t address, uint64_t size, Elf_Type type)
{
    Elf_Data *data =
        elf_getdata_rawchunk(parse->elf, (int64_t)offset_of(parse, address), size, type);
    parse->damaged |= !data;
    return parse->damaged ? NULL : data->d_buf;
}

static bool record_at(struct parse *parse, uint64_t address, void *record, size_t size)
{
    off_t offset = (off_t)offset_of(parse, address);
    parse->damaged |= pread(parse->fd, record, size, offset) != (ssize_t)size;
    return !parse->damaged;
}

static uint64_t tag_value(const struct parse *parse, int64_t tag)
{
    for (size_t i = 0; i < parse->tag_count; i++) {
        if (parse->tags[i].d_tag == tag)
            return parse->tags[i].d_un.d_val;
    }
    return 0;
}

/* Linkers let a name share the tail of a longer string. A name inside the run path limits how
 * much of that may be overwritten. */
static const char *string_at(struct parse *parse, uint64_t index)
{
    if (index >= parse->strings_size) {
        parse->damaged = true;
        return "";
    }
    if (index >= parse->run_path_start &&
        index - parse->run_path_start < parse->file->run_path_room)
        parse->file->run_path_room = index - parse->run_path_start;
    return parse->strings + index;
}

static const char *keep_string(struct parse *parse, uint64_t index)
{
    return arena_copy(parse->arena, string_at(parse, index));
}

static void read_names(struct parse *parse)
{
    struct elf_file *file = parse->file;
    for (size_t i = 0; i < parse->tag_count; i++) {
        int64_t tag = parse->tags[i].d_tag;
        if (tag == DT_RPATH)
            file->rpath_tag_offset = parse->tags_offset + i * sizeof(Elf64_Dyn);
        if (tag == DT_RUNPATH)
            file->runpath_tag_offset = parse->tags_offset + i * sizeof(Elf64_Dyn);
    }
    if (file->rpath_tag_offset || file->runpath_tag_offset) {
        uint64_t start = tag_value(parse, file->runpath_tag_offset ? DT_RUNPATH : DT_RPATH);
        file->run_path = keep_string(parse, start);
        file->is_runpath = file->runpath_tag_offset != 0;
        file->run_path_offset = offset_of(parse, tag_value(parse, DT_STRTAB)) + start;
        file->run_path_room = strlen(file->run_path) + 1;
        parse->run_path_start = start;
    }
    for (size_t i = 0; i < parse->tag_count; i++) {
        const Elf64_Dyn *tag = &parse->tags[i];
        if (tag->d_tag == DT_NEEDED)
            LIST_ADD(parse->arena, &file->needed, keep_string(parse, tag->d_un.d_val));
        file->packs_relocations |= tag->d_tag == TAG_RELR;
        if (tag->d_tag == DT_SONAME)
            file->soname = keep_string(parse, tag->d_un.d_val);
    }
}

static void read_defined_versions(struct parse *parse)
{
    uint64_t address = tag_value(parse, DT_VERDEF);
    Elf64_Verdef entry;
    Elf64_Verdaux name;
    for (size_t n = 0; address && n < TABLE_LIMIT; n++) {
        if (!record_at(parse, address, &entry, sizeof(entry)) ||
            !record_at(parse, address + entry.vd_aux, &name, sizeof(name)))
            return;
        const char *version = keep_string(parse, name.vda_name);
        if (!(entry.vd_flags & VER_FLG_BASE)) {
            LIST_ADD(parse->arena, &parse->file->versions, version);
            parse->versions[entry.vd_ndx & VERSION_INDEX_MASK].version = version;
        }
        address = entry.vd_next ? address + entry.vd_next : 0;
    }
}

static void read_needed_versions(struct parse *parse)
{
    uint64_t address = tag_value(parse, DT_VERNEED);
    Elf64_Verneed entry;
    Elf64_Vernaux name;
    for (size_t n = 0;
         address && n < TABLE_LIMIT && record_at(parse, address, &entry, sizeof(entry));) {
        const char *library = keep_string(parse, entry.vn_file);
        uint64_t at = address + entry.vn_aux;
        for (size_t i = 0; i < entry.vn_cnt && record_at(parse, at, &name, sizeof(name)); i++) {
            parse->versions[name.vna_other & VERSION_INDEX_MASK] =
                (struct elf_import){ NULL, keep_string(parse, name.vna_name), library, false };
            at += name.vna_next;
        }
        n += 1U + entry.vn_cnt;
        address = entry.vn_next ? address + entry.vn_next : 0;
    }
}

/* The last chain of a GNU hash table ends at the last symbol. */
static size_t count_hashed_symbols(struct parse *parse, uint64_t table)
{
    uint32_t head[4]; /* It holds the bucket count, first symbol, filter words and shift. */
    if (!record_at(parse, table, head, sizeof(head)))
        return 0;
    uint64_t start = table + sizeof(head) + 8 * (uint64_t)head[2], size = 4 * (uint64_t)head[0];
    const uint32_t *buckets = table_at(parse, start, size, ELF_T_WORD);
    uint64_t last = 0;
    for (size_t i = 0; buckets && i < head[0]; i++)
        last = buckets[i] > last ? buckets[i] : last;
    if (last < head[1])
        return head[1];
    uint32_t link = 0;
    while (record_at(parse, start + size + 4 * (last - head[1]), &link, sizeof(link)) &&
           !(link & 1))
        last++;
    return last + 1;
}

/* No dynamic tag holds the number of symbols, so it comes from a section or a hash table. */
static size_t count_symbols(struct parse *parse)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(parse->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header && header->sh_type == SHT_DYNSYM)
            return header->sh_size / sizeof(Elf64_Sym);
    }
    uint32_t head[2]; /* It holds the numbers of buckets and of symbols. */
    if (tag_value(parse, DT_HASH))
        return record_at(parse, tag_value(parse, DT_HASH), head, sizeof(head)) ? head[1] : 0;
    return count_hashed_symbols(parse, tag_value(parse, DT_GNU_HASH));
}

/* A definition has one key for its version ("" if none), and one for references without any. */
static uint64_t export_key(const char *name, const char *version)
{
    return text_hash(name, version ? text_hash(version, 1) : 0);
}

static int compare_keys(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void read_symbols(struct parse *parse)
{
    struct elf_file *file = parse->file;
    size_t count = count_symbols(parse);
    uint64_t versions_address = tag_value(parse, DT_VERSYM);
    const Elf64_Sym *symbols =
        table_at(parse, tag_value(parse, DT_SYMTAB), count * sizeof(Elf64_Sym), ELF_T_SYM);
    const Elf64_Half *indexes =
        versions_address ? table_at(parse, versions_address, count * 2, ELF_T_HALF) : NULL;
    if (!symbols || parse->damaged)
        return;
    file->exports = arena_alloc(parse->arena, 2 * count * sizeof(uint64_t));
    for (size_t i = 1; i < count; i++) {
        const char *name = string_at(parse, symbols[i].st_name);
        unsigned binding = ELF64_ST_BIND(symbols[i].st_info), index = indexes ? indexes[i] : 0;
        struct elf_import version = parse->versions[index & VERSION_INDEX_MASK];
        if (binding == STB_LOCAL || !*name)
            continue;
        /* A defined symbol with a needed version is a program's copy of a library's variable. */
        if (symbols[i].st_shndx == SHN_UNDEF || version.library) {
            LIST_ADD(parse->arena, &file->imports,
                     ARENA_NEW(parse->arena, struct elf_import, arena_copy(parse->arena, name),
                               version.library ? version.version : NULL, version.library,
                               binding == STB_WEAK));
            continue;
        }
        file->exports[file->export_count++] =
            export_key(name, version.version ? version.version : "");
        if (!(index & VERSION_HIDDEN) || (index & VERSION_INDEX_MASK) <= 2)
            file->exports[file->export_count++] = export_key(name, NULL);
    }
    qsort(file->exports, file->export_count, sizeof(uint64_t), compare_keys);
}

/* After a 16-byte note header come properties: a type, a size, and data padded to 8 bytes. */
static int read_cpu_level(int fd, const Elf64_Shdr *section)
{
    uint32_t words[64];
    size_t size = section->sh_size < sizeof(words) ? section->sh_size : sizeof(words);
    ssize_t count = pread(fd, words, size, (off_t)section->sh_offset) / 4;
    for (ssize_t i = 4; i + 2 < count; i += 2 + ((ssize_t)words[i + 1] + 7) / 8 * 2) {
        if (words[i] == PROPERTY_ISA_NEEDED)
            return words[i + 2] & 8 ? 4 : words[i + 2] & 4 ? 3 : words[i + 2] & 2 ? 2 : 0;
    }
    return 0;
}

static void read_sections(struct parse *parse)
{
    size_t names = 0;
    if (elf_getshdrstrndx(parse->elf, &names) < 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(parse->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (!header || header->sh_type == SHT_NOBITS)
            continue;
        const char *name = elf_strptr(parse->elf, names, header->sh_name);
        struct elf_span span = { header->sh_offset, header->sh_size };
        if (text_equal(name, ".nv_fatbin"))
            parse->file->fatbin = span;
        else if (text_equal(name, "__nv_relfatbin"))
            parse->file->relocatable_fatbin = span;
        else if (text_equal(name, ".note.gnu.property"))
            parse->file->cpu_level = read_cpu_level(parse->fd, header);
    }
}

static void read_gpu_code(struct parse *parse)
{
    struct elf_file *file = parse->file;
    auto_error struct error fault = { 0 };
    if (fatbin_read(parse->arena, parse->fd, file->fatbin, &file->gpu_code, &fault) < 0 ||
        fatbin_read(parse->arena, parse->fd, file->relocatable_fatbin, &file->gpu_code, &fault) < 0)
        file->gpu_code_fault = arena_copy(parse->arena, fault.message);
}

static void read_dynamic(struct parse *parse, const struct platform *platform)
{
    const Elf64_Ehdr *header = elf64_getehdr(parse->elf);
    if (!header || header->e_machine != platform->elf_machine ||
        (header->e_type != ET_DYN && header->e_type != ET_EXEC))
        return;
    parse->segments = elf64_getphdr(parse->elf);
    parse->damaged = !parse->segments || elf_getphdrnum(parse->elf, &parse->segment_count) < 0;
    const Elf64_Phdr *dynamic = NULL;
    bool is_program = false, wants_executable_stack = true;
    uint64_t alignments = 0;
    for (size_t i = 0; !parse->damaged && i < parse->segment_count; i++) {
        const Elf64_Phdr *segment = &parse->segments[i];
        /* glibc before 2.35 insists on p_align, and mmap() on the distance from the file's place.
         */
        if (segment->p_type == PT_LOAD)
            alignments |= segment->p_align | (segment->p_vaddr - segment->p_offset);
        is_program |= parse->segments[i].p_type == PT_INTERP;
        if (parse->segments[i].p_type == PT_GNU_STACK)
            wants_executable_stack = parse->segments[i].p_flags & PF_X;
        if (parse->segments[i].p_type == PT_DYNAMIC && parse->segments[i].p_filesz)
            dynamic = &parse->segments[i];
    }
    if (!dynamic)
        return;
    parse->tags_offset = offset_of(parse, dynamic->p_vaddr);
    parse->tags = table_at(parse, dynamic->p_vaddr, dynamic->p_filesz, ELF_T_DYN);
    if (!parse->tags)
        return;
    while (parse->tag_count < dynamic->p_filesz / sizeof(Elf64_Dyn) &&
           parse->tags[parse->tag_count].d_tag != DT_NULL)
        parse->tag_count++;
    parse->strings_size = tag_value(parse, DT_STRSZ);
    parse->strings = table_at(parse, tag_value(parse, DT_STRTAB), parse->strings_size, ELF_T_BYTE);
    parse->damaged |=
        !parse->strings || !parse->strings_size || parse->strings[parse->strings_size - 1];
    if (parse->damaged)
        return;

    parse->file = arena_alloc(parse->arena, sizeof(struct elf_file));
    parse->file->is_program = is_program;
    parse->file->alignment_bytes = alignments & -alignments;
    parse->file->wants_executable_stack = wants_executable_stack;
    parse->versions =
        arena_alloc(parse->scratch, (VERSION_INDEX_MASK + 1) * sizeof(struct elf_import));
    read_names(parse);
    read_defined_versions(parse);
    read_needed_versions(parse);
    read_symbols(parse);
    read_sections(parse);
    read_gpu_code(parse);
}

int elf_file_read(struct arena *arena, const struct platform *platform, int fd,
                  struct elf_file **out, struct error *err)
{
    auto_arena struct arena *scratch = arena_new();
    /* The file is not mapped, because its pages would count against a login node's memory limit. */
    struct parse parse = { arena, scratch, elf_begin(fd, ELF_C_READ, NULL), .fd = fd };
    if (parse.elf && elf_kind(parse.elf) == ELF_K_ELF)
        read_dynamic(&parse, platform);
    elf_end(parse.elf);
    *out = parse.file;
    return parse.damaged ? error_set(err, "its dynamic tables are damaged or cut short") : 0;
}

/* A release is compiled with glibc 2.17's <elf.h>, which is older than this processor. */
#ifndef EM_RISCV
#define EM_RISCV 243
#endif

const char *elf_file_other_processor(const struct platform *platform, int fd)
{
    /* Code for GPUs and for the kernel is ELF too, and is not listed here. */
    static const struct {
        int machine;
        const char *title;
    } processors[] = { { EM_X86_64, "x86-64" },      { EM_386, "32-bit x86" },
                       { EM_AARCH64, "aarch64" },    { EM_ARM, "32-bit Arm" },
                       { EM_PPC64, "64-bit POWER" }, { EM_PPC, "PowerPC" },
                       { EM_RISCV, "RISC-V" },       { EM_S390, "IBM Z" },
                       { EM_MIPS, "MIPS" } };
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Ehdr header;
    bool is_other = elf && gelf_getehdr(elf, &header) &&
                    header.e_machine != platform->elf_machine &&
                    (header.e_type == ET_DYN || header.e_type == ET_EXEC);
    elf_end(elf);
    for (size_t i = 0; is_other && i < COUNT_OF(processors); i++) {
        if (processors[i].machine == header.e_machine)
            return processors[i].title;
    }
    return NULL;
}

static bool has_key(const struct elf_file *file, uint64_t key)
{
    return bsearch(&key, file->exports, file->export_count, sizeof(key), compare_keys);
}

struct elf_reference elf_reference_to(const char *name, const char *version)
{
    uint64_t key = export_key(name, version);
    return (struct elf_reference){ key, version ? export_key(name, "") : key };
}

bool elf_file_exports(const struct elf_file *file, struct elf_reference reference)
{
    return has_key(file, reference.key) ||
           (reference.unversioned_key != reference.key && has_key(file, reference.unversioned_key));
}

const char *elf_after_origin(const char *entry)
{
    const char *rest = text_after(entry, "$ORIGIN");
    return rest ? rest : text_after(entry, "${ORIGIN}");
}

static bool set_tag(int fd, uint64_t offset, Elf64_Sxword tag)
{
    return offset == 0 || pwrite(fd, &tag, sizeof(tag), (off_t)offset) == sizeof(tag);
}

int elf_file_set_rpath(struct elf_file *file, int fd, const char *run_path, struct error *err)
{
    /* Old loaders read an empty run path as the working directory. DT_CHECKSUM is ignored. */
    Elf64_Sxword tag = *run_path ? DT_RPATH : DT_CHECKSUM;
    size_t size = strlen(run_path) + 1;
    bool rewrite = *run_path && !text_equal(run_path, file->run_path);
    if (rewrite && size > file->run_path_room)
        return error_set(err, "its run path '%s' shares bytes with a symbol's name",
                         file->run_path);
    if (!set_tag(fd, file->rpath_tag_offset, file->runpath_tag_offset ? DT_CHECKSUM : tag) ||
        !set_tag(fd, file->runpath_tag_offset, tag) ||
        (rewrite && pwrite(fd, run_path, size, (off_t)file->run_path_offset) != (ssize_t)size))
        return error_errno(err, "cannot write");
    file->run_path = *run_path ? run_path : NULL;
    file->is_runpath = false;
    return 0;
}
