/* One port: its device, the state of its link, and the frames on their way out. */
#pragma once

#include "base/array.h"
#include "base/histogram.h"
#include "ethdev/queues.h"
#include "ethdev/tcp_train.h"

#define MOST_HELD 64
#define MOST_TRAINS 256
#define MOST_IN_TRAINS 1024 /* Frames. */

/* How long a train's first frame waits for the rest of its super-frame. It is wall time, but any
 * time by which the fabric falls behind the clock does not count. */
#define TRAIN_WAIT_US 100

/* Where on a port's link frames go. */
struct station {
	uint8_t mac[MAC_SIZE];
	uint16_t vlan; /* Or VLAN_NONE. */
};

struct held_frame {
	struct rte_mbuf *mbuf;
	uint32_t host;
	uint8_t priority;
};

/* Where the frames of the flows with one hash are joined. */
struct train_slot {
	struct tcp_train train;
	wide_ps waits_until; /* While more of its last frame's super-frame is to come. */
	bool listed;
};

struct live_port {
	const struct port_spec *spec;
	ps_t wall_ms; /* The fabric's time that passes in a millisecond. */
	struct device device;
	struct queues queues;
	uint32_t longest;  /* The longest untagged frame that it can send, or 0 while it is down. */
	uint64_t rate_bps; /* As struct device_link has it. */
	wide_ps looked_at, stale_at; /* For `longest` and `rate_bps`. */
	bool uses_dma;
	struct pause *pause; /* Or NULL. */
	uint64_t pauses_sent, pauses_received;
	struct rte_mbuf *in[DEVICE_LONGEST_BURST], *out[DEVICE_BURST];
	unsigned n_in, n_out;
	/* Of the frames that have left since the last live_port_flush(), modulo 2^64. */
	ARRAY(ps_t) arrivals;
	struct train_slot *slots; /* MOST_TRAINS of them, or NULL if the device takes no trains. */
	struct train_slot *listed[MOST_TRAINS]; /* Those that may have a train. */
	unsigned n_listed, n_in_trains;

	/* On a routed port. */
	struct station last_user; /* The last to use it as a gateway. */
	bool has_user, warned_of_gateway;
	struct held_frame held[MOST_HELD]; /* Until their hosts' MAC addresses are known. */
	unsigned n_held;
	wide_ps held_until;
};

void live_port_look(struct live_port *port, wide_ps now);

/* Brings `longest` up to date for a frame of `size`. It is looked up every 10 ms while frames pass,
 * and every 100 µs while they do not. */
static inline void live_port_refresh(struct live_port *port, uint32_t size, wide_ps now)
{
	if (__builtin_expect(now >= port->stale_at, 0) ||
	    (size > port->longest && now >= port->looked_at + port->wall_ms / 10))
		live_port_look(port, now);
}

/* A new mbuf of the device's with these bytes, or NULL if it has none that will do. */
struct rte_mbuf *live_port_copy(struct live_port *port, const uint8_t *bytes, uint32_t size);

/* Takes a frame that arrived `at` its host. With `may_wait`, it may wait for the rest of its
 * train. */
void live_port_send(struct live_port *port, struct rte_mbuf *mbuf, wide_ps at, bool may_wait);

/* Sends a frame that the port made. */
void live_port_send_own(struct live_port *port, struct rte_mbuf *mbuf);

/* Hands the device all but the trains that may still wait, now that the fabric has run all before
 * `reached`. Adds to `lateness`, unless that is NULL, how long before `now` the frames arrived. */
void live_port_flush(struct live_port *port, wide_ps reached, wide_ps now,
		     struct histogram *lateness);

/* When live_port_flush() has a train to send, or WIDE_NEVER. */
wide_ps live_port_due(const struct live_port *port);
