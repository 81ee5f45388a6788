#include "common/gpu_table.h"

#include <limits.h>

#include "common/versions.h"

/* The branches are from NVIDIA's "CUDA Toolkit, Driver, and Architecture Matrix". The first is that
 * of the first toolkit for the generation. */
const struct gpu_row gpu_table[] = {
    { 20, "Fermi", "7.5", 0, 390, false },
    { 30, "Kepler", "7.5", 0, 470, false },
    { 35, "Kepler", "7.5", 0, 470, false },
    { 37, "Kepler", "7.5", 0, 470, false },
    { 50, "Maxwell", "7.5", 0, 580, false },
    { 52, "Maxwell", "7.5", 0, 580, false },
    { 60, "Pascal", "8.0", 367, 580, false },
    { 61, "Pascal", "8.0", 367, 580, false },
    { 70, "Volta", "9.0", 384, 580, false },
    { 75, "Turing", "10.0", 410, INT_MAX, false },
    { 80, "Ampere", "11.0", 450, INT_MAX, false },
    { 86, "Ampere", "11.1", 450, INT_MAX, false },
    { 87, "Ampere", "11.4", 450, INT_MAX, true },
    { 89, "Ada", "11.8", 520, INT_MAX, false },
    { 90, "Hopper", "11.8", 520, INT_MAX, false },
    { 100, "Blackwell", "12.8", 570, INT_MAX, false },
    { 103, "Blackwell", "12.9", 570, INT_MAX, false },
    { 120, "Blackwell", "12.8", 570, INT_MAX, false },
    { 121, "Blackwell", "12.9", 570, INT_MAX, true },
    { 0 },
};

const struct gpu_row *gpu_table_find(int capability)
{
    const struct gpu_row *row = gpu_table;
    while (row[1].capability && row[1].capability <= capability)
        row++;
    return row;
}

int gpu_table_newest_for(const char *cuda, int limit)
{
    int newest = 0;
    for (const struct gpu_row *row = gpu_table; row->capability; row++) {
        bool counts = row->capability == limit || (row->capability < limit && !row->is_embedded);
        if (counts && version_compare(row->first_cuda, cuda) <= 0)
            newest = row->capability;
    }
    return newest;
}
