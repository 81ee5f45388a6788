#include "ptx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    REGISTERS = 32,
    WORDS = 5
};

struct thread {
    const char *source;
    const struct ptx_launch *launch;
    unsigned block, index;
    uint64_t registers[2][REGISTERS]; /* These are %r and %rd. */
    bool failed, returned;
};

bool ptx_has_entry(const char *source, const char *name)
{
    char declaration[128];
    snprintf(declaration, sizeof(declaration), ".visible .entry %s(", name);
    return strstr(source, declaration);
}

int ptx_version(const char *source)
{
    const char *line = strstr(source, ".version ");
    char *dot = NULL;
    long major = line ? strtol(line + 9, &dot, 10) : 0;
    return major ? (int)(10 * major + strtol(dot + 1, NULL, 10)) : 0;
}

/* A register must be below the count that its .reg line declares. */
static uint64_t *register_of(struct thread *thread, const char *name)
{
    bool wide = strncmp(name, "%rd", 3) == 0;
    const char *declaration = strstr(thread->source, wide ? "%rd<" : "%r<");
    long number = strncmp(name, "%r", 2) == 0 ? strtol(name + 2 + wide, NULL, 10) : -1;
    if (!declaration || number < 0 || number >= REGISTERS ||
        number >= strtol(declaration + 3 + wide, NULL, 10)) {
        thread->failed = true;
        number = 0;
    }
    return &thread->registers[wide][number];
}

static uint64_t value_of(struct thread *thread, const char *word)
{
    if (strcmp(word, "%tid.x") == 0)
        return thread->index;
    if (strcmp(word, "%ntid.x") == 0)
        return thread->launch->threads;
    if (strcmp(word, "%ctaid.x") == 0)
        return thread->block;
    return *word >= '0' && *word <= '9' ? strtoull(word, NULL, 0) : *register_of(thread, word);
}

static uint64_t parameter_of(struct thread *thread, const char *type, const char *name)
{
    size_t position = 0, length = strlen(name);
    for (const char *at = thread->source; (at = strstr(at + 1, ".param .")); position++) {
        if (strncmp(at + 8, type, 3) != 0 || strncmp(at + 12, name, length) != 0 ||
            !strchr(",)", at[12 + length]))
            continue;
        const void *value = thread->launch->parameters[position];
        return strcmp(type, "u64") == 0 ? *(const uint64_t *)value : *(const uint32_t *)value;
    }
    thread->failed = true;
    return 0;
}

static uint64_t evaluate(struct thread *thread, const char *const *words)
{
    const char *operation = words[0];
    if (strncmp(operation, "ld.param.", 9) == 0)
        return parameter_of(thread, operation + 9, words[2]);
    uint64_t a = value_of(thread, words[2]), b = value_of(thread, words[3]),
             c = value_of(thread, words[4]);
    if (strcmp(operation, "mov.u32") == 0 || strcmp(operation, "cvta.to.global.u64") == 0)
        return a;
    if (strcmp(operation, "add.u64") == 0)
        return a + b;
    if (strcmp(operation, "xor.b32") == 0)
        return a ^ b;
    if (strcmp(operation, "mul.wide.u32") == 0)
        return a * b;
    if (strcmp(operation, "mad.lo.u32") == 0)
        return (uint32_t)(a * b + c);
    const uint32_t *word =
        strcmp(operation, "ld.global.u32") == 0 ? thread->launch->word_at(a) : NULL;
    thread->failed |= !word;
    return word ? *word : 0;
}

static void execute(struct thread *thread, char *statement)
{
    const char *words[WORDS] = { "", "0", "0", "0", "0" };
    char *rest = NULL;
    for (size_t i = 0; i < WORDS; i++) {
        const char *word = strtok_r(i ? NULL : statement, " \t\n,[]", &rest);
        words[i] = word ? word : words[i];
    }
    if (strcmp(words[0], "ret") == 0) {
        thread->returned = true;
    } else if (strcmp(words[0], "st.global.u32") == 0) {
        uint32_t *word = thread->launch->word_at(value_of(thread, words[1]));
        thread->failed |= !word;
        if (word)
            *word = (uint32_t)value_of(thread, words[2]);
    } else if (strcmp(words[0], ".reg") != 0) {
        uint64_t value = evaluate(thread, words);
        *register_of(thread, words[1]) = value;
    }
}

bool ptx_run(const char *source, const struct ptx_launch *launch)
{
    const char *body = strchr(source, '{');
    for (unsigned n = 0; body && n < launch->blocks * launch->threads; n++) {
        struct thread thread = { source, launch, n / launch->threads,
                                 .index = n % launch->threads };
        char *copy = strdup(body + 1), *rest = copy;
        while (rest && !thread.failed && !thread.returned)
            execute(&thread, strsep(&rest, ";"));
        free(copy);
        if (thread.failed || !thread.returned)
            return false;
    }
    return body;
}
