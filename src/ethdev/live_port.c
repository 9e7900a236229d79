#include "ethdev/live_port.h"

#include <sys/param.h>

#include "base/memory.h"

NEVER_INLINE void live_port_look(struct live_port *port, wide_ps now)
{
	struct device_link link = port->device.ops->link(&port->device);
	uint32_t longest = (uint32_t)MIN(link.mtu, port->spec->mtu) + IP_AT;

	port->longest = link.up ? MIN(longest, port->device.longest_frame - VLAN_TAG_SIZE) : 0;
	port->rate_bps = link.rate_bps;
	port->looked_at = now;
	port->stale_at = now + (wide_ps)10 * port->wall_ms;
}

struct rte_mbuf *live_port_copy(struct live_port *port, const uint8_t *bytes, uint32_t size)
{
	struct rte_mbuf *mbuf =
		size <= port->device.longest_frame ? rte_pktmbuf_alloc(port->device.pool) : NULL;

	if (!mbuf)
		return NULL;
	mbuf->pkt_len = mbuf->data_len = (uint16_t)size;
	memcpy(rte_pktmbuf_mtod(mbuf, void *), bytes, size);
	return mbuf;
}

static NEVER_INLINE void send_burst(struct live_port *port)
{
	queues_send(&port->queues, port->out, port->n_out);
	port->n_out = 0;
}

static void enqueue(struct live_port *port, struct rte_mbuf *mbuf)
{
	port->out[port->n_out++] = mbuf;
	if (port->n_out == DEVICE_BURST)
		send_burst(port);
}

/* Without memory for it, the frame is only left out of the lateness. */
static void note_arrival(struct live_port *port, wide_ps at)
{
	(void)array_push(&port->arrivals, (ps_t)at);
}

static void send_train(struct live_port *port, unsigned number)
{
	struct tcp_train *train = &port->trains[number];

	for (unsigned i = 0; i < train->head->nb_segs; i++)
		note_arrival(port, train->arrivals[i]);
	enqueue(port, train->head);
	train->head = NULL;
	port->open_trains &= ~(1U << number);
}

/* A flow's trains all take one place, so that a frame which does not follow its flow's train sends
 * that train first. Returns whether a train took the frame. */
static NEVER_INLINE bool join_train(struct live_port *port, struct rte_mbuf *mbuf, wide_ps at)
{
	unsigned number = mbuf->hash.rss % MOST_TRAINS;
	struct tcp_train *train = &port->trains[number];

	if (!tcp_train_add(train, mbuf, at)) {
		if (train->head)
			send_train(port, number);
		if (!tcp_train_add(train, mbuf, at))
			return false;
	}
	port->open_trains |= 1U << number;
	if (tcp_train_is_whole(train))
		send_train(port, number);
	return true;
}

void live_port_send(struct live_port *port, struct rte_mbuf *mbuf, wide_ps at, bool may_wait)
{
	if (may_wait && join_train(port, mbuf, at))
		return;
	note_arrival(port, at);
	enqueue(port, mbuf);
}

void live_port_send_own(struct live_port *port, struct rte_mbuf *mbuf)
{
	mbuf->ol_flags = MBUF_PORTS_OWN;
	mbuf->hash.rss = 0;
	enqueue(port, mbuf);
}

static wide_ps train_due(const struct live_port *port, unsigned number)
{
	return port->trains[number].arrivals[0] + TRAIN_WAIT_US * port->wall_ms / 1000;
}

void live_port_flush(struct live_port *port, wide_ps now, struct histogram *lateness)
{
	for (uint32_t open = port->open_trains; open; open &= open - 1)
		if (train_due(port, (unsigned)__builtin_ctz(open)) <= now)
			send_train(port, (unsigned)__builtin_ctz(open));
	if (port->n_out)
		send_burst(port);
	if (lateness && port->arrivals.count)
		histogram_add_ages(lateness, (ps_t)now, port->arrivals.items, port->arrivals.count);
	port->arrivals.count = 0;
}

wide_ps live_port_due(const struct live_port *port)
{
	wide_ps first = WIDE_NEVER;

	for (uint32_t open = port->open_trains; open; open &= open - 1)
		first = MIN(first, train_due(port, (unsigned)__builtin_ctz(open)));
	return first;
}
