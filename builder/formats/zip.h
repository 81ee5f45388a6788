/* This reads ZIP files by their central directory, as pip does. libarchive goes by the local
 * headers, and inflates at half the speed. */
#pragma once

#include "formats/reader.h"

enum {
    ZIP_OTHER_METHOD = 1
};

/* Visits files and links under the names that the archive gives, unchecked. Returns
 * ZIP_OTHER_METHOD, having visited nothing, if some member is neither stored nor deflated. */
int zip_walk(int fd, struct visitor visitor, struct error *err);
