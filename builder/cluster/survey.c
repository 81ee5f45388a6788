#include "cluster/survey.h"

#include "base/process.h"
#include "base/temporary.h"
#include "formats/json.h"
#include "parallel/pool.h"

enum {
    JOBS_AT_ONCE = 32,
    ASK_SECONDS = 30,
    FIRST_VERDICT = 10,
    GPUS_BUSY = 13
};

static const char *job_name(struct arena *arena)
{
    return arena_format(arena, "tfbundle-survey-%s", temporary_tag(arena));
}

/* Returns srun and its options. Slurm's own limits end the job even if tfbundle is killed. */
static struct texts request_for(const struct survey *survey, const struct slurm_node *node,
                                const char *partitions)
{
    struct arena *arena = survey->arena;
    struct texts words = { 0 };
    texts_add_all(arena, &words, "srun", arena_format(arena, "--job-name=%s", job_name(arena)),
                  arena_format(arena, "--partition=%s", partitions),
                  arena_format(arena, "--nodelist=%s", node->name), "--nodes=1", "--ntasks=1",
                  arena_format(arena, "--time=%ld", (survey->limit_seconds + 59) / 60), NULL);
    if (*node->gres)
        LIST_ADD(arena, &words, "--gres=gpu:1");
    if (texts_have(&node->features, "gpu"))
        LIST_ADD(arena, &words, "--constraint=gpu");
    LIST_EXTEND(arena, &words, &survey->srun_options);
    return words;
}

struct texts survey_command(const struct survey *survey, const struct survey_row *row)
{
    struct arena *arena = survey->arena;
    struct texts words =
        request_for(survey, row->probed, texts_join(arena, &row->probed->usable, ","));
    LIST_EXTEND(arena, &words, &survey->probe);
    LIST_ADD(arena, &words, "--json");
    LIST_EXTEND(arena, &words, &survey->probe_options);
    return words;
}

/* Inside a job, srun would start a step of that. Nor may this shell's GPUs count there, or a
 * site's default keep our variables from the probe. */
static struct texts variables_to_drop(struct arena *arena)
{
    struct texts names = { 0 };
    for (char **entry = environ; *entry; entry++) {
        const char *name = arena_slice(arena, *entry, strcspn(*entry, "="));
        if ((getenv("SLURM_JOB_ID") && text_after(name, "SLURM_") &&
             !text_after(name, "SLURM_CONF")) ||
            text_equal(name, "CUDA_VISIBLE_DEVICES") || text_equal(name, "TFBUNDLE_ROOT") ||
            text_matches(name, "S*_EXPORT_ENV"))
            LIST_ADD(arena, &names, name);
    }
    return names;
}

/* A node is often in a partition of its owners too. Naming that gets the whole job refused at some
 * sites, and at the others it would be useless advice. If Slurm accepts none, the probe's job goes
 * to the first, and reports the reason. */
static int drop_refusing_partitions(void *context, void *item, struct error *err)
{
    const struct survey *survey = context;
    struct arena *arena = survey->arena;
    struct survey_row *row = item;
    struct texts accepted = { 0 };
    if (!row->probed || row->probed->usable.count == 1)
        return 0;
    LIST_EACH (partition, &row->probed->usable) {
        auto_error struct error refusal = { 0 };
        struct process trial = { request_for(survey, row->probed, partition),
                                 variables_to_drop(arena), .limit_seconds = ASK_SECONDS };
        texts_add_all(arena, &trial.argv, "--test-only", "true", NULL);
        if (process_run(arena, &trial, &refusal) == 0)
            LIST_ADD(arena, &accepted, partition);
    }
    if (accepted.count == 0)
        LIST_ADD(arena, &accepted, row->probed->usable.items[0]);
    LIST_EACH (node, &row->nodes)
        node->usable = accepted;
    return interrupt_check(err);
}

/* Returns NULL for a node that takes jobs. */
static const char *why_unavailable(struct arena *arena, const struct slurm_node *node)
{
    if (node->usable.count == 0)
        return "Slurm says that its partition is down or closed";
    if (slurm_node_load(node) < 0)
        return arena_format(arena, "Slurm says that it is %s", node->state);
    return NULL;
}

/* A node that takes no jobs never shares a row, and so a verdict, with one that does. */
static struct survey_rows group_nodes(const struct survey *survey, bool one_each)
{
    struct arena *arena = survey->arena;
    struct survey_rows rows = { 0 };
    struct map by_key = { 0 };
    LIST_EACH (node, &survey->nodes) {
        const char *problem = why_unavailable(arena, node), *key = node->name;
        if (!one_each)
            key =
                arena_format(arena, "%s %s", slurm_node_kind(arena, node), problem ? problem : "");
        struct survey_row *row = map_get(&by_key, key);
        if (!row) {
            row = ARENA_NEW(arena, struct survey_row, .exit_code = -1, .problem = problem);
            map_put(arena, &by_key, key, row);
            LIST_ADD(arena, &rows, row);
        }
        LIST_ADD(arena, &row->nodes, node);
        if (!problem && (!row->probed || slurm_node_load(node) < slurm_node_load(row->probed)))
            row->probed = node;
    }
    return rows;
}

int survey_plan(struct survey *survey, struct error *err)
{
    if (slurm_nodes_list(survey->arena, &survey->partitions, &survey->nodes, err) < 0)
        return -1;
    survey->rows = group_nodes(survey, false);
    if (pool_run(JOBS_AT_ONCE, &survey->rows.untyped, drop_refusing_partitions, survey, err) < 0)
        return -1;
    if (survey->all)
        survey->rows = group_nodes(survey, true);
    return 0;
}

/* A site's prologue may print before the probe does, and its epilogue afterwards. */
static bool read_answer(struct arena *arena, const char *output, struct survey_row *row)
{
    struct json *answer = NULL;
    const char *start = strstr(output, "{\n  \"ok\""), *end = start ? strstr(start, "\n}") : NULL;
    if (!end || json_parse(arena, "", (struct bytes){ start, (size_t)(end - start) + 2 }, &answer,
                           IGNORE_ERROR) < 0)
        return false;
    row->answer = answer;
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
    if (strstr(messages, "Exec format error"))
        return "it has another processor; run 'tfbundle check --save' there, with the release for "
               "it";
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
    struct process process = { survey_command(survey, row), variables_to_drop(arena), .output = "",
                               .messages = "",
                               .limit_seconds = survey->deadline - interrupt_clock_seconds() };
    if (!*row->probed->gres)
        LIST_ADD(arena, &process.environment, "TFBUNDLE_ALL_GPUS=1");
    if (process.limit_seconds > 0)
        process_run(arena, &process, &failure);
    step_advance(1);
    if (!read_answer(arena, process.output, row))
        row->problem =
            explain_silence(arena, process.messages, interrupt_clock_seconds() >= survey->deadline);
    return interrupt_check(err);
}

int survey_run(struct survey *survey, struct error *err)
{
    struct arena *arena = survey->arena;
    auto_error struct error failure = { 0 };
    struct process cancel = { .is_cleanup = true, .limit_seconds = ASK_SECONDS };
    survey->deadline = interrupt_clock_seconds() + (double)survey->limit_seconds;
    size_t jobs = 0;
    LIST_EACH (row, &survey->rows)
        jobs += row->probed != NULL;
    step_begin("Probing the nodes");
    step_expect(jobs, STEP_ITEMS);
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
