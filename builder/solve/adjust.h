/* uv is run again and again. Between two runs, these adjust what it is asked. */
#pragma once

#include "solve/uv.h"

struct adjustments {
    struct pairs later; /* Each project may come from as late as that day, or with "false" any. */
    struct texts held,
        not_held;           /* Projects are held to releases with wheels, unless that failed. */
    struct texts removed;   /* These are neither installed nor solved for. */
    struct pairs stand_ins; /* Each replaced project has the line that takes its place. */
    struct texts unread, excluded;
    struct texts other_builds; /* Each of these limits rules out a build for another target. */
    struct texts limits, limits_tried; /* These are unstated ones. The first are in force. */
    /* These say how source archives are read. */
    bool is_isolated, has_stand_ins;
    struct texts unisolated, isolated_again;
    struct map newest, steps; /* These hold what a held project missed, and its tries of days. */
    const char *reader;
    bool ignores_date;
};

/* Each returns true if uv is to be run again. */
bool adjust_to_complaint(struct solve *solve, const struct uv_request *request,
                         const struct complaint *complaint);
bool adjust_to_solution(struct solve *solve, const struct uv_request *request,
                        const struct pylock_packages *packages);
void adjust_request(const struct solve *solve, struct uv_request *request);
/* Names every package that the adjustments changed. */
void adjust_explain(struct solve *solve, const struct pylock_packages *packages);

/* Returns true if the request pins the project to one version. */
bool adjust_is_pinned(const struct solve *solve, const struct uv_request *request,
                      const char *project);

/* These keep to the recipe's date, in dates.c. */
const char *dates_limit(const struct solve *solve, const char *project);
void dates_set_limit(struct solve *solve, const char *project, const char *day);
/* uv does not always see that the date is to blame. This moves on the packages that it names. */
bool dates_try_later(struct solve *solve, const struct uv_request *request,
                     const struct complaint *complaint);
bool dates_adjust(struct solve *solve, const struct uv_request *request,
                  const struct complaint *complaint);

/* These keep to limits that releases do not state, in unstated_limits.c. */
bool unstated_limits_add(struct solve *solve, const struct pylock_packages *packages);
bool unstated_limits_give_way(struct solve *solve);
void unstated_limits_explain(struct solve *solve, const struct pylock_packages *packages);
/* Returns the Python whose own setuptools read this project's source archive, or NULL if uv gave
 * the archive the tools that it declares. */
const char *adjust_reader_of(const struct solve *solve, const char *project);
