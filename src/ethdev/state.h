/* What the files of ports.h share. */
#pragma once

#include "ethdev/flow_quota.h"
#include "ethdev/live_port.h"
#include "ethdev/pause.h"
#include "ethdev/placer.h"
#include "ethdev/ports.h"
#include "ethdev/recent_flows.h"
#include "ethdev/responder.h"

struct live_host {
	struct live_port *port; /* Or NULL. */
	uint64_t queue_bytes;
	wide_ps ask_at; /* It is not asked for its MAC address again before this. */
	struct station address;
	enum {
		MAC_UNKNOWN,
		MAC_UNANSWERED, /* Frames no longer wait for it. */
		MAC_LEARNT,
		MAC_GIVEN,
	} state;
	bool awaits_trains; /* Its link is fast enough that a train's next frame is worth a wait. */
};

struct ports {
	struct job job;
	uint32_t number; /* Among the run's jobs. */
	const struct topo *topo;
	uint32_t n_host_ports;	       /* The ports of the fabric below this number are hosts'. */
	uint8_t channels[DSCP_VALUES]; /* Of frames without a VLAN tag. */
	const struct warnings *warnings;
	const fault_list *faults;
	ps_t wall_ms; /* The fabric's time that passes in a millisecond. */
	struct port_spec specs[PORTS_MAX];
	struct live_port items[PORTS_MAX];
	unsigned count;
	char *eal;
	struct placer placer;
	struct responder *responder;
	struct live_host *hosts;
	struct recent_flows *flows;
	struct flow_quota quota;
	wide_ps read_at; /* Of the frames that are still to be fed, or WIDE_NEVER. */
	wide_ps now;	 /* At the last ports_write(). */
	wide_ps tend_at;
	uint64_t serial;
	uint64_t steady_since; /* Frames after this serial keep to their flow's path. */
	struct feed_counters counters;
	struct histogram *lateness;
};

/* The port of a node, or NULL if it is no host or has none. */
static inline struct live_port *ports_of_node(struct ports *ports, uint32_t node)
{
	return topo_is_host(ports->topo, node) ? ports->hosts[node].port : NULL;
}

/* The node that a frame is for, or TOPO_NONE. One for no host is addressed to its sender. */
uint32_t egress_target(const struct ports *ports, const struct frame *frame);

/* The job's operations. */
bool ingress_release(struct job *job, struct job_feed *feed, wide_ps end, struct error *error);
void egress_returned(struct job *job, const struct frame_fate *fate,
		     struct capture_writer *capture);

/* Notes that `mbuf` came from `mac`, which uses the port as its gateway: from `host`, unless that
 * is TOPO_NONE. */
void egress_learn(struct ports *ports, struct live_port *port, uint32_t host, const uint8_t *mac,
		  const struct rte_mbuf *mbuf);

/* Sends a message from the port's own MAC address. A question takes only the VLAN from `to`. */
void egress_tell(struct live_port *port, struct neighbour_message message, struct station to);

/* Lets go of the frames that wait for an answer, if their time is up at `now`. */
void egress_give_up(struct ports *ports, struct live_port *port, wide_ps now);
