#include "tables/gpu_models.h"

#include <ctype.h>

enum {
    NEAR_COUNT = 4
};

/* A name also stands for its variants, such as "V100S-PCIE-32GB" and "RTX 3090 Ti". The G of GH200
 * and GB200 is a Grace processor. */
static const struct {
    int capability;
    const char *names;
} rows[] = {
    { 35, "K20,K40" },
    { 37, "K80" },
    { 50, "M10" },
    { 52, "M4,M40,M6,M60,Quadro M4000,Quadro M5000,Quadro M6000,GTX 970,GTX 980,GTX TITAN X" },
    { 60, "P100,Quadro GP100" },
    { 61, "P4,P40,Quadro P2000,Quadro P4000,Quadro P5000,Quadro P6000,GTX 1050,GTX 1060,GTX 1070,"
          "GTX 1080,TITAN X,TITAN Xp" },
    { 70, "V100,Quadro GV100,TITAN V" },
    { 75, "T4,T400,T600,T1000,GTX 1650,GTX 1660,RTX 2060,RTX 2070,RTX 2080,TITAN RTX,"
          "Quadro RTX 4000,Quadro RTX 5000,Quadro RTX 6000,Quadro RTX 8000" },
    { 80, "A30,A100,A800" },
    { 86, "A2,A10,A16,A40,RTX 3050,RTX 3060,RTX 3070,RTX 3080,RTX 3090,RTX A2000,RTX A4000,"
          "RTX A4500,RTX A5000,RTX A5500,RTX A6000" },
    { 89, "L4,L20,L40,L40S,RTX 4060,RTX 4070,RTX 4080,RTX 4090,RTX 2000 Ada,RTX 4000 Ada,"
          "RTX 4000 SFF Ada,RTX 4500 Ada,RTX 5000 Ada,RTX 5880 Ada,RTX 6000 Ada" },
    { 90, "H20,H100,H200,H800,GH200" },
    { 100, "B200,GB200" },
    { 103, "B300,GB300" },
    { 120, "RTX 5060,RTX 5070,RTX 5080,RTX 5090,RTX PRO 4000,RTX PRO 4500,RTX PRO 5000,"
           "RTX PRO 6000" },
    { 121, "GB10" },
};

struct gpu_models gpu_models_list(struct arena *arena)
{
    struct gpu_models models = { 0 };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct texts names = texts_split(arena, rows[i].names, ",");
        LIST_EACH (name, &names)
            LIST_ADD(arena, &models,
                     ARENA_NEW(arena, struct gpu_model, name, rows[i].capability,
                               text_matches(name, "G[BH][0-9]*")));
    }
    return models;
}

static const char *skip_separators(const char *text)
{
    while (*text && !isalnum((unsigned char)*text))
        text++;
    return text;
}

static const char *without_brands(const char *name)
{
    static const char *const brands[] = { "gres",  "gpu",    "nvidia", "geforce",
                                          "tesla", "quadro", "gtx",    "rtx" };
    name = skip_separators(name);
    for (size_t i = 0; i < COUNT_OF(brands); i++) {
        if (strncasecmp(name, brands[i], strlen(brands[i])) == 0)
            name = skip_separators(name + strlen(brands[i]));
    }
    return name;
}

/* Returns how many letters and digits the model has, if `typed` starts with them, and otherwise 0.
 * The match must not end within a number or a word: an A100 is no A10. */
static size_t match(const char *typed, const char *model)
{
    size_t length = 0;
    for (; *(model = skip_separators(model)); model++, typed++, length++) {
        typed = skip_separators(typed);
        if (tolower((unsigned char)*typed) != tolower((unsigned char)*model))
            return 0;
    }
    bool goes_on = isdigit((unsigned char)model[-1]) ? isdigit((unsigned char)*typed)
                                                     : isalpha((unsigned char)*typed);
    return goes_on ? 0 : length;
}

struct gpu_models gpu_models_find(struct arena *arena, const char *typed)
{
    struct gpu_models all = gpu_models_list(arena), found = { 0 };
    size_t longest = 1;
    LIST_EACH (model, &all) {
        size_t length = match(without_brands(typed), without_brands(model->name));
        if (length > longest) {
            found = (struct gpu_models){ 0 };
            longest = length;
        }
        if (length == longest)
            LIST_ADD(arena, &found, model);
    }
    return found;
}

struct texts gpu_models_list_near(struct arena *arena, const char *typed)
{
    struct gpu_models all = gpu_models_list(arena);
    struct texts near = { 0 };
    const char *core = arena_format(arena, "%.12s", without_brands(typed));
    for (size_t distance = 0; near.count < NEAR_COUNT; distance++) {
        /* The newer GPUs come first. */
        for (size_t i = all.count; i-- > 0 && near.count < NEAR_COUNT;) {
            if (text_distance(core, without_brands(all.items[i]->name)) == distance)
                LIST_ADD(arena, &near, all.items[i]->name);
        }
    }
    return near;
}
