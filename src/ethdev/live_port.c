#include "ethdev/live_port.h"

#include <sys/param.h>

#include "base/memory.h"
#include "packet/shared_payload.h"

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
static void note_arrival(struct live_port *port, ps_t at)
{
	(void)array_push(&port->arrivals, at);
}

static void send_train(struct live_port *port, struct tcp_train *train)
{
	if (!train->head)
		return;
	for (unsigned i = 0; i < train->head->nb_segs; i++)
		note_arrival(port, train->arrivals[i]);
	port->n_in_trains -= train->head->nb_segs;
	enqueue(port, train->head);
	train->head = NULL;
}

static wide_ps train_due(const struct train_slot *slot)
{
	return slot->train.head && slot->train.tail->ol_flags & MBUF_MORE_OF_TRAIN
		       ? slot->waits_until
		       : 0;
}

static void send_trains(struct live_port *port, wide_ps reached)
{
	unsigned kept = 0;

	for (unsigned i = 0; i < port->n_listed; i++) {
		struct train_slot *slot = port->listed[i];

		slot->listed = train_due(slot) > reached;
		if (slot->listed)
			port->listed[kept++] = slot;
		else
			send_train(port, &slot->train);
	}
	port->n_listed = kept;
}

/* A flow's trains all take one slot, so that a frame which does not follow its flow's train sends
 * that train first. Returns whether a train took the frame. */
static NEVER_INLINE bool join_train(struct live_port *port, struct rte_mbuf *mbuf, wide_ps at,
				    bool may_wait)
{
	struct train_slot *slot = &port->slots[mbuf->hash.rss % MOST_TRAINS];
	struct tcp_train *train = &slot->train;

	if (!tcp_train_add(train, mbuf, at)) {
		send_train(port, train);
		if (!tcp_train_add(train, mbuf, at))
			return false;
	}
	if (train->head == mbuf)
		slot->waits_until = may_wait ? at + TRAIN_WAIT_US * port->wall_ms / 1000 : 0;
	if (!slot->listed)
		port->listed[port->n_listed++] = slot;
	slot->listed = true;
	if (++port->n_in_trains == MOST_IN_TRAINS)
		send_trains(port, WIDE_NEVER);
	else if (tcp_train_is_full(train))
		send_train(port, train);
	return true;
}

void live_port_send(struct live_port *port, struct rte_mbuf *mbuf, wide_ps at, bool may_wait)
{
	if (port->slots && join_train(port, mbuf, at, may_wait))
		return;
	shared_payload_fill(mbuf);
	note_arrival(port, (ps_t)at);
	enqueue(port, mbuf);
}

void live_port_send_own(struct live_port *port, struct rte_mbuf *mbuf)
{
	mbuf->ol_flags = MBUF_PORTS_OWN;
	mbuf->hash.rss = 0;
	enqueue(port, mbuf);
}

void live_port_flush(struct live_port *port, wide_ps reached, wide_ps now,
		     struct histogram *lateness)
{
	send_trains(port, reached);
	if (port->n_out)
		send_burst(port);
	for (size_t i = 0; lateness && i < port->arrivals.count; i++)
		histogram_add(lateness, (ps_t)now - port->arrivals.items[i]);
	port->arrivals.count = 0;
}

wide_ps live_port_due(const struct live_port *port)
{
	wide_ps first = WIDE_NEVER;

	for (unsigned i = 0; i < port->n_listed; i++)
		first = MIN(first, train_due(port->listed[i]));
	return first;
}
