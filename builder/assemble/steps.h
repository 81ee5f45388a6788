/* steps.c calls these in order. Most are defined in the file that their name starts with. */
#pragma once

#include "assemble/assembly.h"
#include "formats/reader.h"

/* These add files to the stage on a package's behalf. `out` may be NULL. */
typedef const char *package_placer(void *context, const char *member_name);
/* `place` gives the path of any member, or NULL if it is not installed. Links follow it too. */
int package_add_member(struct assembly *assembly, struct package *package,
                       const struct member *member, package_placer *place, void *context,
                       struct error *err);
int package_add_text(struct assembly *assembly, struct package *package, const char *path,
                     bool executable, const char *text, struct error *err);
/* Links `link` to `path` unless something is there already. Both start at the bundle's root. */
int package_offer_link(struct assembly *assembly, const struct stage_owner *owner, const char *link,
                       const char *path, struct error *err);
bool package_is_license(const char *path);
const char *package_license_path(struct arena *arena, const struct package *package,
                                 const char *name);

/* These add tfbundle's own files. What is embedded under runtime/ is executable. */
int assembly_add_text(struct assembly *assembly, const char *path, const char *text,
                      struct error *err);
int assembly_add_embedded(struct assembly *assembly, const char *path, const char *name,
                          struct error *err);

/* These write commands that find the bundle's Python wherever the bundle is. */
int scripts_add_entry_point(struct assembly *assembly, struct package *package, const char *line,
                            struct error *err);
/* Rewrites the first line of a command. `*is_python` may be NULL. */
int scripts_relocate(struct assembly *assembly, struct stage_entry *entry, bool *is_python,
                     struct error *err);

/* Each kind of content has one installer. */
int conda_install(struct assembly *assembly, struct package *package, struct error *err);
int wheel_install(struct assembly *assembly, struct package *package, struct error *err);
int tarball_install(struct assembly *assembly, struct package *package, struct error *err);
int engine_install(struct assembly *assembly, struct package *package, struct error *err);
int cuda_from_copy(struct assembly *assembly, struct error *err);
/* Adds the commands that installed packages borrow, unless another package owns one. */
int wheel_add_borrowed_commands(struct assembly *assembly, const struct packages *packages,
                                struct error *err);
/* The stage must be sealed. */
int wheel_write_record(struct assembly *assembly, struct package *package, struct error *err);

/* The first installs every package but the source archives. */
int install_packages(struct assembly *assembly, struct error *err);
int install_package(struct assembly *assembly, struct package *package, struct error *err);

/* Reads the ELF files among `entries`, and confines their run paths to the bundle. */
int libraries_scan(struct assembly *assembly, struct error *err);
/* Does the same for one package, as soon as it is unpacked. */
int libraries_scan_added(struct assembly *assembly, const struct package *package,
                         struct error *err);
/* Lets wheels' own programs find the bundle's C++ runtime, where they have a run path. */
int libraries_serve_programs(struct assembly *assembly, struct error *err);
/* The libraries must have been scanned. */
int unused_cusolver_leave_out(struct assembly *assembly, struct error *err);
/* Links lib64, libdevice and ptxas into place. */
int cuda_root_lay_out(struct assembly *assembly, struct error *err);
/* Adds the launcher, the start-up hook, the activate scripts and the probe. */
int runtime_install(struct assembly *assembly, struct error *err);
int hook_install(struct assembly *assembly, struct error *err);
int engine_add_program(struct assembly *assembly, struct error *err);
#define PRELOADS_FILE "libexec/tfbundle/preloads"
int preloads_write(struct assembly *assembly, struct error *err);
/* Completes the directory that conda's packages see as their prefix. */
int prefix_lay_out(struct assembly *assembly, struct error *err);
/* Puts the programs that the recipe asks for in bin/. */
int programs_expose(struct assembly *assembly, struct error *err);
/* Writes the variables of the recipe and of conda's packages, for the launchers. */
int variables_write(struct assembly *assembly, struct error *err);
/* Installs the compilers if they are wanted, and makes the root a CUDA toolkit. */
int toolchain_install(struct assembly *assembly, struct error *err);
/* Copies nvcc and its headers from the first of --cuda-from's directories that has one. */
int site_nvcc_copy(struct assembly *assembly, struct error *err);
/* Gets some of the lock's compilers or build requirements, ready to be unpacked. */
int build_tools_fetch(struct assembly *assembly, const struct locked_packages *files,
                      struct packages *out, struct error *err);
/* Unpacks a source's build requirements into `folder`, and sets the variables of its build. */
int build_tools_provide(struct assembly *assembly, const struct package *source, const char *folder,
                        struct process *process, struct error *err);
/* Compiles every source file that has no bytecode yet. */
int bytecode_compile(struct assembly *assembly, bool is_last, struct error *err);
/* Adds each wheel's bytecode to its entries: pip removes what RECORD lists. Call it once. */
void bytecode_credit_wheels(struct assembly *assembly);
/* Gives cargo these crates in `folder`, if the toolchain has it. */
int crates_provide(struct assembly *assembly, const struct locked_packages *files,
                   const char *folder, struct process *process, struct error *err);
