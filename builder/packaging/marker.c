#include "packaging/marker.h"

bool marker_is_foreign(const char *marker)
{
    static const char *const others[] = { "*==darwin*", "*==Darwin*", "*==win32*",   "*==Windows*",
                                          "*==nt*",     "*==arm64*",  "*==aarch64*", "*!=linux*",
                                          "*!=Linux*",  "*!=x86_64*", NULL };
    auto_arena struct arena *arena = arena_new();
    struct texts pieces = texts_split(arena, marker ? marker : "", " \t'\"");
    return marker && !strstr(marker, " or ") &&
           text_matches_any(texts_join(arena, &pieces, ""), others);
}
