#include "common/versions.h"

#include <string.h>

int version_part(const char *version, int index)
{
    for (; index > 0; index--) {
        version += strspn(version, "0123456789");
        if (*version != '.')
            return 0;
        version++;
    }
    int number = 0;
    for (; *version >= '0' && *version <= '9' && number < 100000000; version++)
        number = 10 * number + *version - '0';
    return number;
}

int version_compare(const char *left, const char *right)
{
    int order = 0;
    for (int index = 0; order == 0 && index < 6; index++)
        order = version_part(left, index) - version_part(right, index);
    return order;
}
