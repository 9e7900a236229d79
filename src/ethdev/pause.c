#include "ethdev/pause.h"

#include <stdlib.h>
#include <sys/param.h>

#include "fabric/fabric.h"
#include "packet/bytes.h"

#define PRIORITIES 8
#define QUANTUM_BITS 512
#define MOST_QUANTA UINT16_MAX

/* A frame of 802.3x has one time for all priorities, where one of 802.1Qbb has its mask. */
#define OPCODE_PAUSE 0x0001
#define OPCODE_PFC 0x0101
#define OPCODE_AT ETHERNET_HEADER_SIZE
#define MASK_AT (OPCODE_AT + 2)
#define TIMES_AT (MASK_AT + 2)
#define FRAME_SIZE 60

/* A host's queue on one channel, from its first frame until it is down to half. */
struct watched_queue {
	uint64_t full_bytes;
	uint32_t host;
	uint8_t vc;
	bool was_full;
};

struct pause {
	struct live_port *port;
	const struct topo *topo;
	uint32_t job;

	wide_ps paused_until[PRIORITIES]; /* By the peer. */
	uint32_t held;			  /* A bit for each channel that the fabric holds back. */
	wide_ps release_at;

	ARRAY(struct watched_queue) queues;
	uint32_t full; /* A bit for each channel that the peer has been told to pause. */
	wide_ps repeat_at;
	uint16_t watched[]; /* By host: a bit for each of its channels that is in `queues`. */
};

struct pause *pause_create(struct live_port *port, const struct topo *topo, uint32_t job)
{
	struct pause *pause = calloc(1, sizeof(*pause) + topo->n_hosts * sizeof(*pause->watched));

	if (pause)
		*pause = (struct pause){port, topo, job, .release_at = WIDE_NEVER,
					.repeat_at = WIDE_NEVER};
	return pause;
}

void pause_destroy(struct pause *pause)
{
	if (pause)
		free(pause->queues.items);
	free(pause);
}

/* In the fabric's time. A device with no rate of its own has that of its first host's link. */
static wide_ps span_of(const struct pause *pause, uint32_t quanta)
{
	const struct live_port *port = pause->port;
	const struct topo_node *host = &pause->topo->nodes[port->spec->hosts.items[0]];
	wide_ps bits = (wide_ps)quanta * QUANTUM_BITS;

	return port->rate_bps
		       ? bits * 1000 * port->wall_ms / port->rate_bps
		       : bits * PS_PER_S / topo_port_link(pause->topo, host->first_port)->rate_bps;
}

bool pause_hear(struct pause *pause, const struct rte_mbuf *mbuf, wide_ps now)
{
	const uint8_t *bytes = rte_pktmbuf_mtod(mbuf, const uint8_t *);
	uint16_t opcode = mbuf->data_len >= TIMES_AT ? load_be16(bytes + OPCODE_AT) : 0;
	bool by_priority = opcode == OPCODE_PFC && mbuf->data_len >= TIMES_AT + 2 * PRIORITIES;

	if (!by_priority && opcode != OPCODE_PAUSE)
		return false;
	pause->port->pauses_received++;
	for (size_t i = 0; i < PRIORITIES; i++)
		if (!by_priority || load_be16(bytes + MASK_AT) >> i & 1)
			pause->paused_until[i] =
				now +
				span_of(pause, load_be16(bytes + (by_priority ? TIMES_AT + 2 * i
									      : MASK_AT)));
	return true;
}

static void obey(struct pause *pause, struct fabric *fabric, wide_ps now)
{
	const host_list *hosts = &pause->port->spec->hosts;
	uint32_t held = 0;

	pause->release_at = WIDE_NEVER;
	for (unsigned i = 0; i < PRIORITIES; i++) {
		if (pause->paused_until[i] <= now)
			continue;
		held |= 1U << i % pause->topo->vcs;
		pause->release_at = MIN(pause->release_at, pause->paused_until[i]);
	}
	for (uint32_t changed = held ^ pause->held; changed; changed &= changed - 1) {
		uint32_t vc = (uint32_t)__builtin_ctz(changed);

		for (size_t i = 0; i < hosts->count; i++)
			fabric_hold_host(fabric, hosts->items[i], vc, held >> vc & 1, now);
	}
	pause->held = held;
}

bool pause_watch(struct pause *pause, uint32_t host, uint32_t vc, uint64_t full_bytes)
{
	if (pause->watched[host] >> vc & 1)
		return true;
	pause->watched[host] |= 1U << vc;
	return array_push(&pause->queues,
			  (struct watched_queue){full_bytes, host, (uint8_t)vc, false});
}

/* Returns a bit for each channel with a queue that has filled, and is not yet down to half. */
static uint32_t find_full(struct pause *pause, const struct fabric *fabric)
{
	uint32_t full = 0;
	size_t kept = 0;

	for (size_t i = 0; i < pause->queues.count; i++) {
		struct watched_queue queue = pause->queues.items[i];
		uint64_t bytes = fabric_host_backlog(fabric, pause->job, queue.host, queue.vc);

		if (bytes <= queue.full_bytes / 2) {
			pause->watched[queue.host] &= ~(1U << queue.vc);
			continue;
		}
		queue.was_full |= bytes >= queue.full_bytes;
		full |= (uint32_t)queue.was_full << queue.vc;
		pause->queues.items[kept++] = queue;
	}
	pause->queues.count = kept;
	return full;
}

/* Pauses the channels in `full`, and resumes those that have left it. */
static void tell_peer(const struct pause *pause, uint32_t full)
{
	uint8_t bytes[FRAME_SIZE] = {0x01, 0x80, 0xc2, 0x00, 0x00, 0x01};
	uint16_t mask = 0;

	for (size_t i = 0; i < PRIORITIES; i++) {
		uint32_t channel = 1U << i % pause->topo->vcs;

		mask |= (full | pause->full) & channel ? 1U << i : 0;
		store_be16(bytes + TIMES_AT + 2 * i, full & channel ? MOST_QUANTA : 0);
	}
	memcpy(bytes + MAC_SIZE, pause->port->device.mac, MAC_SIZE);
	store_be16(bytes + ETHER_TYPE_AT, ETHERTYPE_MAC_CONTROL);
	store_be16(bytes + OPCODE_AT, OPCODE_PFC);
	store_be16(bytes + MASK_AT, mask);

	struct rte_mbuf *mbuf = live_port_copy(pause->port, bytes, sizeof(bytes));

	if (!mbuf)
		return;
	live_port_send_own(pause->port, mbuf);
	pause->port->pauses_sent++;
}

/* A pause is repeated when half of it is over, and every millisecond in any case, since a peer
 * may take a virtual device to be faster than weft does. */
void pause_regulate(struct pause *pause, struct fabric *fabric, wide_ps now)
{
	uint32_t full = find_full(pause, fabric);

	obey(pause, fabric, now);
	if (full == pause->full && now < pause->repeat_at)
		return;
	tell_peer(pause, full);
	pause->full = full;
	pause->repeat_at = full ? now + MIN(span_of(pause, MOST_QUANTA / 2), pause->port->wall_ms)
				: WIDE_NEVER;
}

wide_ps pause_due(const struct pause *pause)
{
	return MIN(pause->release_at, pause->repeat_at);
}
