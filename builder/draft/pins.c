#include "draft/pins.h"

#include "common/versions.h"
#include "packaging/pypi.h"
#include "recipe/stacks.h"

static struct recipe_framework find_pin(struct arena *arena, const struct recipe *recipe,
                                        const struct framework *framework, const char *package)
{
    const struct recipe_file *file = recipe_find_file(recipe, package);
    if (file)
        return (struct recipe_framework){ framework->name, file->version, NULL };
    LIST_EACH (text, &recipe->pip) {
        struct requirement line;
        if (requirement_parse(arena, text, &line, IGNORE_ERROR) == 0 &&
            text_equal(line.project, package) && requirement_exact(&line))
            return (struct recipe_framework){ framework->name, requirement_exact(&line), text };
    }
    LIST_EACH (spec, &recipe->conda) {
        struct texts parts = texts_split(arena, spec, "= ");
        if (parts.count > 1 && text_equal(parts.items[0], framework->conda[0]))
            return (struct recipe_framework){ framework->name, parts.items[1], NULL };
    }
    return (struct recipe_framework){ 0 };
}

struct recipe_framework pins_framework_of(struct arena *arena, const struct recipe *recipe)
{
    struct recipe_framework found = { 0 };
    for (const struct framework *framework = frameworks; framework->name; framework++) {
        for (const char *const *package = framework->pypi; *package; package++) {
            struct recipe_framework pin = find_pin(arena, recipe, framework, *package);
            if (pin.name && text_equal(pin.name, recipe->framework))
                return pin;
            /* Without that key, a later one with an extra for the GPU was put there to use it. */
            if (pin.name && (!found.name || (pin.requirement && strstr(pin.requirement, "[cuda"))))
                found = pin;
        }
    }
    return found;
}

const char *pins_release_of(struct arena *arena, const char *version)
{
    return arena_format(arena, "%d.%d", version_part(version, 0), version_part(version, 1));
}

const char *pins_python_of(struct arena *arena, const struct recipe *recipe)
{
    LIST_EACH (spec, &recipe->conda) {
        if (text_equal(pypi_project(arena, spec), "python") && strchr(spec, '.'))
            return pins_release_of(arena, spec + strcspn(spec, "0123456789"));
    }
    return NULL;
}

bool pins_is_python(const struct dependency *dependency)
{
    return text_equal(dependency->requirement.project, "python");
}

bool pins_allow_python(const struct dependency *dependency, const char *release)
{
    const char *exact = requirement_exact(&dependency->requirement);
    auto_free char *late = text_format("%s.99", release);
    return exact ? version_range_holds((struct version_range){ release, release }, exact)
                 : requirement_allows(&dependency->requirement, release) ||
                       requirement_allows(&dependency->requirement, late);
}
