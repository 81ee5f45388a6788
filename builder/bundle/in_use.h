/* This tells whether anything on this node uses a bundle. Other nodes cannot be seen. */
#pragma once

#include "base/base.h"

struct use_question {
    const char *folder;   /* The bundle lies here now. */
    const char *known_as; /* Programs were started from this path, which may be the same. */
    bool count_own_shell; /* The shell that started tfbundle counts if it activated the bundle. */
    /* Unless NULL, this part of a path, such as "/tf/current/", led here until that time. */
    const char *link;
    double link_until;
};

/* Returns who uses it, such as "process 4242", or NULL. */
const char *in_use_by(struct arena *arena, const struct use_question *question);
