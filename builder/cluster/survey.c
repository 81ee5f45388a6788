#include "cluster/survey.h"

#include "base/process.h"
#include "base/temporary.h"
#include "formats/json.h"
#include "parallel/pool.h"

enum {
    JOBS_AT_ONCE = 32,
    CANCEL_SECONDS = 30,
    FIRST_VERDICT = 10,
    GPUS_BUSY = 13
};

int survey_plan(struct survey *survey, struct error *err)
{
    struct arena *arena = survey->arena;
    struct map by_kind = { 0 };
    if (slurm_nodes_list(arena, &survey->partitions, &survey->nodes, err) < 0)
        return -1;
    LIST_EACH (node, &survey->nodes) {
        const char *kind = survey->all ? node->name : slurm_node_kind(arena, node);
        struct survey_row *row = map_get(&by_kind, kind);
        if (!row) {
            row =
                ARENA_NEW(arena, struct survey_row, .exit_code = -1,
                          .problem = arena_format(arena, "Slurm says that it is %s", node->state));
            map_put(arena, &by_kind, kind, row);
            LIST_ADD(arena, &survey->rows, row);
        }
        LIST_ADD(arena, &row->nodes, node);
        int load = slurm_node_load(node);
        if (load >= 0 && (!row->probed || load < slurm_node_load(row->probed)))
            row->probed = node;
    }
    return 0;
}

static const char *job_name(struct arena *arena)
{
    return arena_format(arena, "tfbundle-survey-%s", temporary_tag(arena));
}

/* Slurm's own limits end the job even if tfbundle is killed. */
struct texts survey_command(const struct survey *survey, const struct survey_row *row)
{
    struct arena *arena = survey->arena;
    struct texts words = { 0 };
    texts_add_all(
        arena, &words, "srun", arena_format(arena, "--job-name=%s", job_name(arena)),
        arena_format(arena, "--partition=%s", texts_join(arena, &row->probed->partitions, ",")),
        arena_format(arena, "--nodelist=%s", row->probed->name), "--nodes=1", "--ntasks=1",
        arena_format(arena, "--time=%ld", (survey->limit_seconds + 59) / 60),
        *row->probed->gres ? "--gres=gpu:1" : "--constraint=gpu", NULL);
    LIST_EXTEND(arena, &words, &survey->srun_options);
    texts_add_all(arena, &words, arena_format(arena, "%s/bin/tfbundle-check", survey->root),
                  "--json", NULL);
    LIST_EXTEND(arena, &words, &survey->probe_options);
    return words;
}

/* A site's prologue may print before the probe does, and its epilogue afterwards. */
static bool read_answer(struct arena *arena, const char *output, struct survey_row *row)
{
    auto_error struct error ignored = { 0 };
    struct json *answer = NULL;
    const char *start = strstr(output, "{\n  \"ok\""), *end = start ? strstr(start, "\n}") : NULL;
    if (!end || json_parse(arena, "", (struct bytes){ start, (size_t)(end - start) + 2 }, &answer,
                           &ignored) < 0)
        return false;
    row->exit_code = json_count(json_get(answer, "exit_code"));
    row->problem = json_get_text(answer, "problem");
    row->remedy = json_get_text(answer, "remedy");
    row->driver = json_get_text(json_get(answer, "driver"), "version");
    row->gpu = json_get_text(json_first(json_get(answer, "gpus")), "name");
    if (row->exit_code == 0)
        row->verdict = SURVEY_YES;
    else if (row->exit_code >= FIRST_VERDICT && row->exit_code != GPUS_BUSY)
        row->verdict = SURVEY_NO;
    return true;
}

static const char *explain_silence(struct arena *arena, const char *messages, bool is_late)
{
    struct texts lines = texts_split(arena, messages, "\n");
    if (is_late)
        return strstr(messages, "queued and waiting") && !strstr(messages, "been allocated")
                   ? "its job was still waiting at the time limit"
                   : "it did not answer within the time limit";
    LIST_EACH (line, &lines) {
        if (!text_after(line, "srun: job "))
            return arena_format(arena, "it did not answer: %.200s", line);
    }
    return "it did not answer";
}

static int probe(void *context, void *item, struct error *err)
{
    const struct survey *survey = context;
    struct arena *arena = survey->arena;
    struct survey_row *row = item;
    auto_error struct error failure = { 0 };
    if (!row->probed)
        return 0;
    struct process process = { survey_command(survey, row), .output = "", .messages = "",
                               .limit_seconds = survey->deadline - interrupt_clock_seconds() };
    /* Inside a job, srun would start a step of that. Nor may this shell's GPUs count there. */
    for (char **entry = environ; *entry; entry++) {
        const char *name = arena_slice(arena, *entry, strcspn(*entry, "="));
        if ((getenv("SLURM_JOB_ID") && text_after(name, "SLURM_") &&
             !text_after(name, "SLURM_CONF")) ||
            text_equal(name, "CUDA_VISIBLE_DEVICES"))
            LIST_ADD(arena, &process.environment, name);
    }
    LIST_ADD(arena, &process.environment, *row->probed->gres ? NULL : "TFBUNDLE_ALL_GPUS=1");
    if (process.limit_seconds > 0)
        process_run(arena, &process, &failure);
    if (!read_answer(arena, process.output, row))
        row->problem =
            explain_silence(arena, process.messages, interrupt_clock_seconds() >= survey->deadline);
    return interrupt_check(err);
}

int survey_run(struct survey *survey, struct error *err)
{
    struct arena *arena = survey->arena;
    auto_error struct error failure = { 0 };
    struct process cancel = { .is_cleanup = true, .limit_seconds = CANCEL_SECONDS };
    survey->deadline = interrupt_clock_seconds() + (double)survey->limit_seconds;
    int result = pool_run(JOBS_AT_ONCE, &survey->rows.untyped, probe, survey, err);
    texts_add_all(arena, &cancel.argv, "scancel", arena_format(arena, "--user=%u", getuid()),
                  arena_format(arena, "--name=%s", job_name(arena)), NULL);
    if (process_run(arena, &cancel, &failure) < 0)
        log_warning("jobs may be left; run: %s", texts_join(arena, &cancel.argv, " "));
    LIST_EACH (row, &survey->rows) {
        LIST_EACH (node, &row->nodes)
            node->is_chosen = row->verdict == SURVEY_YES;
    }
    return result;
}
