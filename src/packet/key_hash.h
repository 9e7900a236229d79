/* Hashes flows for weft's own tables. The hashes of switches are in balance/. */
#pragma once

#include "packet/headers.h"

uint32_t flow_key_hash(const struct flow_key *key, uint32_t seed);
