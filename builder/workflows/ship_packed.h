/* This packs a bundle into a version of a few files, and ships that. */
#pragma once

#include "cluster/ship.h"
#include "workflows/options.h"

/* Afterwards `shipment->bundle` describes the packed version. */
int ship_packed(const struct run_options *options, struct shipment *shipment, struct error *err);
