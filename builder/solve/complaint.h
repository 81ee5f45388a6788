/* A complaint is a solver's reason for finding no solution, in a form that can be acted on. No
 * other file reads a solver's messages. tests/recorded holds those of each accepted release. */
#pragma once

#include "packaging/requirement.h"

enum complaint_kind {
    COMPLAINT_NONE, /* The solver failed for another reason, such as the network. */
    COMPLAINT_PYPI,
    COMPLAINT_SOURCE, /* A source archive's requirements cannot be read. */
    COMPLAINT_CONDA,
    COMPLAINT_SECOND_FRAMEWORK /* conda packages would bring their own copy of the framework. */
};

struct complaint_need {
    const char *by; /* This release requires it, such as "jax==0.4.26". */
    struct requirement requirement;
};
DEFINE_LIST(complaint_needs, struct complaint_need *);

struct complaint {
    enum complaint_kind kind;
    struct texts projects; /* These take part in the conflict. */
    struct texts missing;  /* No registry has these, or not in the version that is asked for. */
    struct texts dated;    /* The date hides releases of these. */
    struct texts pins;     /* micromamba blames its pins on these. */
    struct complaint_needs needs;
    const char *release; /* With COMPLAINT_SOURCE it reads "NAME==VERSION". */
    int glibc_minor;     /* Unless it is 0, a wheel exists for this later glibc. */
    bool is_about_python, lacks_dates;
};

struct complaint complaint_of_uv(struct arena *arena, const char *messages);
/* `specs` are the packages that were asked for. */
struct complaint complaint_of_micromamba(struct arena *arena, const char *messages,
                                         const struct texts *specs);
