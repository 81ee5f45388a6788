/* Locking is one loop. It runs a step, and applies the first rule that finds something to change in
 * that step's complaint or solution. It then goes back to the step that the rule names. */
#include "solve/adjust.h"
#include "workflows/advice.h"
#include "workflows/plan_builds.h"
#include "workflows/plan_choice.h"
#include "workflows/plan_needs.h"
#include "workflows/plan_repairs.h"

enum {
    RULE_LIMIT = 400 /* Each rule applies only so often. This is a guard against a fault in one. */
};

enum step {
    DRAFT, /* Only a project's recipe is drafted again. A recipe file is never changed. */
    CONDA,
    PYPI,
    FILES,
    FINISH,
    DONE
};
#define SOLVED COMPLAINT_NONE

static const struct rule {
    enum step after;
    enum complaint_kind outcome;
    bool (*apply)(struct solve *solve);
    enum step next;
    const char *name;
} rules[] = {
    { CONDA, COMPLAINT_CONDA, plan_free_exported, DRAFT, "loosen an exported list" },
    { CONDA, COMPLAINT_CONDA, adjust_give_up_conda_pins, CONDA, "give up conda's pins" },
    { CONDA, COMPLAINT_CONDA, adjust_give_up_libraries, CONDA, "give up an added library" },
    { CONDA, COMPLAINT_CONDA, plan_loosen_conda, DRAFT, "loosen the project's conda packages" },
    { CONDA, COMPLAINT_CONDA, plan_try_another_python, DRAFT, "try another Python" },
    { CONDA, COMPLAINT_CONDA, plan_give_up_inferred, DRAFT, "give up an unlisted package" },
    { CONDA, COMPLAINT_SECOND_FRAMEWORK, plan_loosen_conda, DRAFT, "take a package from PyPI" },
    { CONDA, SOLVED, adjust_avoid_unsplit, CONDA, "avoid two packages with the same files" },
    { CONDA, SOLVED, plan_add_imported_to_conda, DRAFT, "add the packages that the code imports" },

    { PYPI, COMPLAINT_SOURCE, adjust_leave_source_unread, PYPI, "skip an unused source archive" },
    { PYPI, COMPLAINT_SOURCE, adjust_avoid_source, PYPI, "take a release that has a wheel" },
    { PYPI, COMPLAINT_SOURCE, adjust_read_another_way, PYPI, "read a source archive another way" },
    { PYPI, COMPLAINT_SOURCE, plan_try_another_python, DRAFT, "try another Python" },
    { PYPI, COMPLAINT_SOURCE, plan_give_up_inferred, DRAFT, "give up an unlisted package" },

    { PYPI, COMPLAINT_PYPI, plan_give_up_index, DRAFT, "give up a build that the index lacks" },
    { PYPI, COMPLAINT_PYPI, adjust_give_up_soft_limit, PYPI, "give up a soft constraint" },
    { PYPI, COMPLAINT_PYPI, adjust_remove_missing, PYPI, "leave out what PyPI need not have" },
    { PYPI, COMPLAINT_PYPI, adjust_take_pips_helpers, PYPI, "take pip's helpers from PyPI" },
    { PYPI, COMPLAINT_PYPI, adjust_pass_date, PYPI, "take a release that the date hides" },
    { PYPI, COMPLAINT_PYPI, adjust_release_holds, PYPI, "allow a source archive again" },
    { PYPI, COMPLAINT_PYPI, adjust_try_later, PYPI, "try later releases" },
    { PYPI, COMPLAINT_PYPI, adjust_solve_without_conda, PYPI, "solve without conda's versions" },
    { PYPI, COMPLAINT_PYPI, plan_widen, DRAFT, "widen the framework's range" },
    { PYPI, COMPLAINT_PYPI, plan_raise_glibc, DRAFT, "take a later glibc" },
    { PYPI, COMPLAINT_PYPI, plan_move_unusable_pin, DRAFT, "move a pin that has no usable file" },
    { PYPI, COMPLAINT_PYPI, plan_pass_over_build, DRAFT, "move a pin that needs another index" },
    { PYPI, COMPLAINT_PYPI, plan_try_another_python, DRAFT, "try another Python" },
    { PYPI, COMPLAINT_PYPI, plan_give_up_inferred, DRAFT, "give up an unlisted package" },

    { PYPI, SOLVED, plan_take_framework, DRAFT, "take the framework that a package requires" },
    { PYPI, SOLVED, plan_add_imported, DRAFT, "add the packages that the code imports" },
    { PYPI, SOLVED, plan_add_compilers, DRAFT, "add compilers for a package that runs nvcc" },
    { PYPI, SOLVED, plan_give_up_index, DRAFT, "give up a build that the index lacks" },
    { PYPI, SOLVED, plan_take_conda_build, DRAFT, "take conda-forge's build of the framework" },
    { PYPI, SOLVED, plan_follow_solution, DRAFT, "follow uv's release of the framework" },
    { PYPI, SOLVED, adjust_take_pips_helpers, PYPI, "take pip's helpers from PyPI" },
    { PYPI, SOLVED, adjust_pass_over_builds, PYPI, "rule out a build for another CUDA" },
    { PYPI, SOLVED, adjust_avoid_other_cuda, PYPI, "rule out the libraries of another CUDA" },
    { PYPI, SOLVED, adjust_replace_twins, PYPI, "keep one package for each module" },
    { PYPI, SOLVED, adjust_limit_conda, CONDA, "limit conda's package as metadata should" },
    { PYPI, SOLVED, adjust_add_unstated_limits, PYPI, "add a constraint that metadata lacks" },
    { PYPI, SOLVED, adjust_undate_nvidia, PYPI, "free NVIDIA's libraries from the date" },
    { PYPI, SOLVED, adjust_prefer_wheels, PYPI, "take a release that has a wheel" },
    { PYPI, SOLVED, plan_raise_glibc_for_wheels, DRAFT, "take a glibc that has more wheels" },
    { PYPI, SOLVED, adjust_steer_conda, CONDA, "fit conda's packages to the wheels" },
    { PYPI, SOLVED, adjust_add_libraries, CONDA, "add a library that a wheel needs" },

    { FILES, SOLVED, plan_try_older_python, DRAFT, "try a Python that the packages allow" },
    { FILES, SOLVED, adjust_keep_requires_python, PYPI, "keep to Requires-Python" },
};

struct loop {
    struct solving *solving;
    const struct lock_request *request;
    struct plan *plan; /* Unless NULL, this drafts the recipe. */
    const struct recipe *recipe;
    struct lock_result *result;
};

static int draft(const struct loop *loop, struct error *err)
{
    *loop->result = (struct lock_result){ 0 };
    if ((loop->plan && plan_choose(loop->plan, err) < 0) ||
        lock_begin(loop->solving, loop->request, loop->plan ? loop->plan->recipe : loop->recipe,
                   loop->result, err) < 0)
        return -1;
    struct solve *solve = loop->result->solve;
    if (loop->result->keeps_files)
        return 0;
    if (solving_equip(loop->solving, solve, false, err) < 0)
        return -1;
    solve->plan = loop->plan;
    solve->open_request = plan_open_request;
    solve_begin(solve);
    return 0;
}

static int run_step(const struct loop *loop, enum step step, struct error *err)
{
    struct solve *solve = loop->result->solve;
    if (step == DRAFT)
        return draft(loop, err);
    solve->complaint = (struct complaint){ 0 };
    if (step == CONDA)
        return solving_run_conda(loop->solving, solve, err);
    if (step == PYPI)
        return solving_equip(loop->solving, solve, true, err) < 0 ? -1 : solve_pypi(solve, err);
    return step == FILES ? solve_choose_files(solve, err) : solve_finish(solve, err);
}

static enum step step_after(const struct loop *loop, enum step step)
{
    if (loop->result->keeps_files)
        return DONE;
    return step == CONDA && !solve_needs_uv(loop->result->solve) ? FINISH : step + 1;
}

static const struct rule *apply_first_rule(struct solve *solve, enum step step)
{
    for (const struct rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (rule->after == step && rule->outcome == solve->complaint.kind &&
            (solve->plan || rule->next != DRAFT) && rule->apply(solve))
            return rule;
    }
    return NULL;
}

static int run_loop(const struct loop *loop, struct error *err)
{
    int applied = 0;
    for (enum step step = DRAFT; step != DONE;) {
        int result = run_step(loop, step, err);
        struct solve *solve = loop->result->solve;
        if (interrupt_check(err) < 0 || !solve || (result < 0 && solve->complaint.kind == SOLVED))
            return -1;
        const struct rule *rule = apply_first_rule(solve, step);
        if (!rule && result < 0) {
            advice_add(solve, err);
            return -1;
        }
        if (rule)
            log_verbose("Rule: %s", rule->name);
        if (rule && ++applied > RULE_LIMIT)
            return error_set(err,
                             "the solvers found no lasting solution; pin more of the packages");
        step = rule ? rule->next : step_after(loop, step);
    }
    return lock_end(loop->result, err);
}

int lock_solve(struct solving *solving, const struct lock_request *request,
               const struct recipe *recipe, struct lock_result *result, struct error *err)
{
    return run_loop(&(struct loop){ solving, request, NULL, recipe, result }, err);
}

int plan_solve(struct plan *plan, const struct lock_request *request, struct lock_result *result,
               struct error *err)
{
    /* Offline, only a lock that is right as it is can be had. */
    plan->is_solving = !plan->solving->options->offline;
    if (plan->is_solving)
        inferred_hold(&plan->needed);
    if (run_loop(&(struct loop){ plan->solving, request, plan, NULL, result }, err) < 0)
        return -1;
    return project_check_hashes(&plan->read, result->lock, err);
}
