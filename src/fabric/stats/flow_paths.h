/*
 * Which flows have crossed which links, where paths can change or frames can be lost.
 *
 * While every flow keeps to one path and loses nothing, its first frame says so and none of this is
 * needed. Otherwise each node keeps the set of flows that have used each of its ports, and forgets
 * flows that are over. A frame with FRAME_FOLLOWS is not looked up. Where there are faults, each
 * first use is also logged, and the logs tell which flows were moved.
 */
#pragma once

#include "fabric/core/faults.h"
#include "fabric/stats/jobs.h"

struct flow_paths;

/* The arguments must outlive it. NULL if memory runs out. */
struct flow_paths *flow_paths_create(const struct topo *topo, const struct job_records *jobs,
				     uint32_t n_shards);
void flow_paths_destroy(struct flow_paths *paths);
void flow_paths_reset(struct flow_paths *paths);

/* A node sends a frame. Says whether it is the first of its flow on that port. These two return
 * false if memory runs out. */
bool flow_paths_add(struct flow_paths *paths, uint32_t node, uint32_t port_in_node,
		    const struct frame *frame, bool *first);
bool flow_paths_log(struct flow_paths *paths, uint32_t shard, uint32_t port,
		    const struct frame *frame, wide_ps time);

/* Starts to fetch what flow_paths_add() will read. */
void flow_paths_prefetch(const struct flow_paths *paths, uint32_t node, uint32_t port_in_node,
			 const struct frame *frame);

/* No frame of the flow is left. */
void flow_paths_retire(struct flow_paths *paths, const struct flow *flow);

/* Counts the flows that were moved. Returns false if memory runs out. */
bool flow_paths_count_moves(const struct flow_paths *paths, const struct faults *faults,
			    struct counters *counters);
