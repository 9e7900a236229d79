/* The state of a fabric's hosts and switches. During a window, a node is touched only by the thread
 * that runs its shard. */
#pragma once

#include "fabric/link/port.h"
#include "fabric/node/pool.h"
#include "fabric/stats/number_set.h"
#include "fabric/transport/connection.h"

/* What a switch has besides its struct node and its ports. */
struct switch_state {
	/* Frames that have come, and wait for its latency or for more of their bits. */
	alignas(CACHE_LINE) struct queue delayed;
	/* Frames that leave its receive buffers, each with its lane's index as its `order`. */
	struct queue frees;
	struct router *router;
	uint32_t n_pausing; /* Of its receive buffers. */
	bool has_pool;
};

struct grant_turns {
	struct connection *head, *tail;
};

struct grant_channel {
	struct grant_turns turns[2]; /* By enum grant_demand less 1. */
	double debt;		     /* The time that its grants have taken, over its weight. */
};

/* What a host needs to grant credit to the flows that it receives. */
struct granter {
	alignas(CACHE_LINE) bool started;
	bool due; /* It has an EVENT_GRANT. */
	alignas(uint64_t) char state[CONGESTION_HOST_BYTES];
	struct grant_channel channels[TOPO_MAX_VCS];
};

/* What all shards share. Its own members change only between windows. */
struct network {
	const struct topo *topo;
	struct routers *routers;
	const struct transport **transports; /* By job. */
	bool has_transport;		     /* Some job has a transport. */
	struct links links;
	struct node *nodes;
	struct switch_state *switches; /* From the first switch on. */
	struct pool *pools;	       /* By switch too, or NULL if none has one. */
	struct pool_account *accounts; /* The accounts of all pools. */
	/* By receiving port and then lane, under a watchdog: a timer that the sender has been given
	 * covers every pause that is asked for before this. */
	ps_t *watched_until;
	ps_t *checks_at;	  /* By sending lane: when the watchdog last chose to look again. */
	uint64_t *bare_waiting;	  /* By host: its bare messages that have yet to start. */
	struct granter *granters; /* Two for each host, if a transport needs them. */
	double oversubscription;  /* Known only then. */
	ps_t round_trip;	  /* As topo_round_trip(), if there is a transport. */
	/* By job, and then by port and channel. A job has none until it feeds a frame. */
	struct flow ***streams;
	struct job_records jobs;

	struct lookahead lookahead;
	ps_t stride;
	uint32_t n_shards, first_far_host;
	uint32_t mirrored_link; /* Or TOPO_NONE. */
	bool captures;		/* Delivered frames are written to a capture. */
	bool paths_known;	/* A host can work out a frame's whole path: see recall.c. */
	bool has_faults;
	/* A flow's frames may take any of its routes, which never change, and no other way. */
	bool spreads_over_fixed_routes;
	/* A flow picks its port each time that it joins a line: hosts spray, or their members may
	 * have changed. */
	bool rerouted;
	enum host_spraying host_spraying; /* As the scheme has it. */
	bool multiport; /* A transport sprays, and some host has a choice of links. */
};

enum fate {
	FATE_DROPPED,
	FATE_DELIVERED,
	FATE_MIRRORED, /* The frame is a copy of one that crossed the mirrored link. */
};

/* A frame that has left the fabric at `port`, and that its job or a capture is still to see. */
struct departure {
	ps_t time;
	struct frame *frame;
	uint32_t port;
	enum fate fate;
};

struct shard;

/* A host's send loop. It sends all that a port starts before `bound`, and before any event that
 * this gives the host. Returns when the port is next to be visited. */
typedef ps_t nic_send_fn(struct shard *shard, uint32_t port, ps_t bound);

struct shard {
	alignas(CACHE_LINE) struct datapath dp;
	const struct network *network;
	const struct port_ops *port_ops;
	nic_send_fn *nic_send;
	/* The `in_port` of the frame that a switch is handling, or UINT32_MAX for a timer. Frames
	 * that the switch makes take their places in a queue by it. */
	uint32_t cause;
	bool failed;  /* Memory has run out. */
	bool has_run; /* Since the last check for a deadlock. */

	struct transport_context transport;
	struct frame_cache *fed_frames;
	ARRAY(struct departure) departures;
	struct number_set unreachable;
	struct slab_cache objects; /* For generated frames, flows and messages. */
};

static inline struct switch_state *shard_switch(const struct shard *shard, uint32_t node)
{
	return &shard->network->switches[node - shard->network->topo->n_hosts];
}

static inline const struct link_kind *shard_link(const struct shard *shard, uint32_t port)
{
	return shard->dp.links.ports[port].kind;
}

/* Gives an event to a node. Only the node that is being visited may have one within the round. */
static inline void shard_schedule(struct shard *shard, uint32_t node, struct event event)
{
	struct agenda *agenda = &shard->dp.agenda;

	if (node == shard->dp.node)
		event_heap_push(&agenda->nodes[node].events, event, &agenda->memory);
	else
		agenda_post_event(agenda, node, event);
}
