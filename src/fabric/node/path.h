/* The way that a frame will take, as far as its host can tell. */
#pragma once

#include "fabric/node/shard.h"

static inline enum host_spraying path_spraying(const struct network *network,
					       const struct flow *flow)
{
	return flow->sprays ? SPRAY_ADAPTIVELY : network->host_spraying;
}

/* The port that a host sends a frame by. With no route, that is its first. */
uint32_t path_first_port(const struct network *network, uint32_t host, const struct frame *frame);

/* The same for a flow's next frame of data. */
uint32_t path_flow_port(const struct network *network, const struct flow *flow);

/* The same for an ACK whose sender ties source ports to its links. It takes the receiver's link of
 * that number if it can, so as to go back by the plane that its frame has just crossed. */
uint32_t path_return_port(const struct network *network, uint32_t host, const struct frame *ack);

/* A struct hop's path, for a frame that leaves its host by `port`. It is 0 where switches must pick
 * for themselves, and ends early if it has no more bits. */
uint64_t path_find(const struct network *network, uint32_t port, const struct frame *frame);

/* The same for a fed frame. One that switches would inspect gets a path only if they would do
 * nothing but lower its TTL, which is then done at once. */
uint64_t path_of_fed(const struct network *network, uint32_t port, struct frame *frame);

/* How many links lie on the routes from one host to another. Returns 0 if there is no route, if
 * they are more than `most`, or if memory runs out. It is for the shard of `src`, and a fabric with
 * no faults: only then does asking another shard's switch for its members write nothing. */
uint32_t path_count_links(const struct network *network, uint32_t src, uint32_t dst, uint32_t most);

/* How many switches a path names. */
static inline uint32_t path_switches(const struct links *links, uint64_t path)
{
	return path ? (63 - (uint32_t)__builtin_clzll(path)) / links->path_bits + 1 : 0;
}
