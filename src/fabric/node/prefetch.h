/* Starts to fetch the state of the nodes that a round visits next. Each step reads only what the
 * one before it has fetched. It changes no result. */
#pragma once

#include <sys/param.h>

#include "fabric/node/shard.h"

/* With no more nodes than this in a round, all of their state stays in cache. */
#define PREFETCH_LEAST_NODES 16

/* How many of a host's arriving frames are fetched. */
#define PREFETCHED_FRAMES 16

static ALWAYS_INLINE void prefetch_host_port(const struct datapath *dp, const struct node *host)
{
	queue_prefetch(&host->inbox, QUEUE_ROUND_LINES);
	memory_prefetch(&dp->links.ports[host->first_port]);
	memory_prefetch(links_lane(&dp->links, host->first_port, 0));
	memory_prefetch(links_lane(&dp->links, host->first_port + 1, 0) - 1);
}

static ALWAYS_INLINE void prefetch_host_frames(const struct datapath *dp, const struct node *host)
{
	const struct lane *lane = links_lane(&dp->links, host->first_port, 0);
	const struct hop *hops = queue_begin(&host->inbox);
	uint32_t count = MIN(queue_count(&host->inbox, sizeof(*hops)), PREFETCHED_FRAMES);

	memory_prefetch(lane->line.head);
	queue_prefetch(&lane->feedback, 1);
	for (uint32_t i = 0; i < count; i++)
		memory_prefetch(hops[i].frame);
}

static ALWAYS_INLINE void prefetch_host_flows(const struct datapath *dp, const struct node *host)
{
	const struct flow *flow = links_lane(&dp->links, host->first_port, 0)->line.head;

	if (flow) {
		memory_prefetch(flow->first_message);
		memory_prefetch(&flow->job);
	}
	if (!queue_is_empty(&host->inbox))
		memory_prefetch(((const struct hop *)queue_begin(&host->inbox))->frame->owner);
}

/* Starts to fetch what a switch reads and writes as it deals its inbox out to its queues. */
static inline void prefetch_egress(const struct shard *shard, const struct node *node)
{
	const struct links *links = &shard->dp.links;
	const struct lane *lanes = links_lane(links, node->first_port, 0);
	size_t count = queue_count(&node->inbox, sizeof(struct hop)),
	       n_lanes = (size_t)node->n_ports * links->n_lanes;

	router_prefetch(shard_switch(shard, shard->dp.node)->router, count);
	for (size_t i = 0; n_lanes <= count && i < n_lanes; i++)
		queue_prefetch_tail(&lanes[i].frames);
}

/* Lists the busy ports of the switches among `count` nodes, for their visits to fetch ahead. */
static inline void prefetch_list_senders(struct datapath *dp, const uint32_t *nodes, uint32_t count)
{
	uint32_t *next = dp->senders, i = count;

	while (i && !topo_is_host(dp->links.topo, nodes[i - 1]))
		i--;
	for (; i < count; i++) {
		const struct node *node = &dp->agenda.nodes[nodes[i]];
		uint32_t end = node->first_port + node->n_ports;

		for (uint32_t first = node->first_port; first < end; first += 64)
			for (uint64_t busy = datapath_busy_from(dp, first, end); busy;
			     busy &= busy - 1)
				*next++ = first + (uint32_t)__builtin_ctzll(busy);
	}
	dp->senders_ahead = dp->senders;
	dp->senders_end = next;
}

/* `next` has `count` nodes, of which the first is about to be visited. Hosts come first. */
static ALWAYS_INLINE void prefetch_nodes(const struct datapath *dp, const uint32_t *next,
					 uint32_t count)
{
	const struct node *nodes = dp->agenda.nodes;
	uint32_t n_hosts = dp->links.topo->n_hosts;

	if (count > 8 && next[8] < n_hosts) {
		memory_prefetch(&nodes[next[8]]);
		prefetch_host_port(dp, &nodes[next[5]]);
		prefetch_host_frames(dp, &nodes[next[3]]);
		prefetch_host_flows(dp, &nodes[next[1]]);
	} else if (count > 2) {
		memory_prefetch(&nodes[next[2]]);
		queue_prefetch(&nodes[next[1]].inbox, QUEUE_ROUND_LINES);
	}
}
