#include "draft/neighbours.h"

#include "common/versions.h"
#include "draft/inferred.h"
#include "packaging/names_table.h"
#include "packaging/pypi.h"

const char *neighbours_find_compiling(const struct texts *packages)
{
    LIST_EACH (name, packages) {
        if (names_table_lists("run_nvcc", name))
            return name;
    }
    return NULL;
}

static bool base_has(struct arena *arena, const struct recipe *base, const char *name)
{
    const struct texts *lists[] = { &base->conda, &base->pip };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        LIST_EACH (line, lists[i]) {
            if (text_equal(pypi_project(arena, line), name))
                return true;
        }
    }
    return false;
}

/* NVIDIA's wheels have libnvvm from CUDA 11 on. It is part of any toolkit that a stack has. */
static void add_nvvm(const struct draft *draft, const char *cuda, struct draft_lists *lists)
{
    struct project *project = draft->project;
    struct arena *arena = project->arena;
    int major = version_part(cuda, 0);
    const char *name =
        major >= 13 ? "nvidia-nvvm" : arena_format(arena, "nvidia-cuda-nvcc-cu%d", major);
    if (base_has(arena, draft->base, "cudatoolkit") || base_has(arena, draft->base, name))
        return;
    if (recipe_find_file(draft->base, "cuda")) {
        project_note(project, &project->warnings, "numba.cuda",
                     "it needs libnvvm, which this stack lacks; set NUMBAPRO_NVVM to your site's");
        return;
    }
    const char *line = major < 11 ? arena_format(arena, "cudatoolkit=%s", cuda)
                                  : arena_format(arena, "%s==%s.*", name, cuda);
    LIST_ADD(arena, major < 11 ? &lists->conda : &lists->pip, line);
    project_note(project, &project->changed, "numba.cuda", "%s is added for its libnvvm", line);
}

void neighbours_serve(const struct draft *draft, struct draft_lists *lists)
{
    struct project *project = draft->project;
    struct texts declared = inferred_list_declared(project);
    const char *cuda = draft->cuda ? draft->cuda : draft->base->cuda,
               *compiling =
                   draft->compiling ? draft->compiling : neighbours_find_compiling(&declared);
    if (!compiling && inferred_is_imported(project, "torch.utils.cpp_extension"))
        compiling = "torch.utils.cpp_extension";
    lists->wants_compilers = compiling && cuda && !draft->compilers && !draft->base->compilers;
    if (lists->wants_compilers)
        project_note(project, &project->reasons, "compilers",
                     "%s runs nvcc, so the bundle gets compilers, as with --compilers", compiling);
    if (!inferred_is_imported(project, "numba.cuda") || texts_have(&declared, "numba-cuda"))
        return;
    if (cuda)
        add_nvvm(draft, cuda, lists);
    else
        project_note(project, &project->warnings, "numba.cuda",
                     "it needs CUDA's libnvvm, and there is no framework to bring CUDA; add: "
                     "--with 'numba-cuda[cu12]'");
}
