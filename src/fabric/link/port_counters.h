/* A port's counters as a report has them. All shards must have run up to the times that are given.
 */
#pragma once

#include "fabric/link/datapath.h"

/* As of `end`, with waits up to `elapsed`. They include the frames that are still on the link. */
struct link_counters port_counters_read(struct datapath *dp, uint32_t number, ps_t elapsed,
					ps_t end);

/* Starts them afresh at `now`, when they had come to `counted`. The port keeps its count of the
 * frames on its link, which are reported once they arrive. */
void port_counters_reset(struct datapath *dp, uint32_t number, const struct link_counters *counted,
			 ps_t now);
