/* From the fabric out of the ports, to each host's MAC address. */
#include <rte_ether.h>

#include "base/memory.h"
#include "ethdev/addresses.h"
#include "ethdev/mbufs.h"
#include "ethdev/state.h"
#include "ethdev/vlan.h"
#include "packet/rewrite.h"

#define HOLD_MS 100
#define ASK_EVERY_MS 1000

/* A host that has not answered may be behind the port's last user, as a generator's are. */
static const struct station *address_of(const struct live_port *port, const struct live_host *host)
{
	return host->state < MAC_LEARNT && port->has_user ? &port->last_user : &host->address;
}

static ALWAYS_INLINE void send_to_host(struct live_port *port, const struct live_host *host,
				       const struct station *to, struct rte_mbuf *mbuf, wide_ps at,
				       uint8_t priority)
{
	uint8_t *bytes = rte_pktmbuf_mtod(mbuf, uint8_t *);

	memcpy(bytes, to->mac, MAC_SIZE);
	memcpy(bytes + MAC_SIZE, port->device.mac, MAC_SIZE);
	if (to->vlan != VLAN_NONE)
		vlan_insert(mbuf, to->vlan, priority);
	live_port_send(port, mbuf, at, host->awaits_trains);
}

/* Sends the held frames whose hosts have answered, or with `give_up` all of them. */
static NEVER_INLINE void release_held(struct ports *ports, struct live_port *port, bool give_up)
{
	unsigned kept = 0;

	for (unsigned i = 0; i < port->n_held; i++) {
		struct held_frame held = port->held[i];
		struct live_host *host = &ports->hosts[held.host];

		if (host->state == MAC_UNKNOWN && give_up)
			host->state = MAC_UNANSWERED;
		if (host->state == MAC_UNKNOWN)
			port->held[kept++] = held;
		else /* The wait was for the host, and is no lateness of this machine's. */
			send_to_host(port, host, address_of(port, host), held.mbuf, ports->now,
				     held.priority);
	}
	port->n_held = kept;
}

void egress_learn(struct ports *ports, struct live_port *port, uint32_t host, const uint8_t *mac,
		  const struct rte_mbuf *mbuf)
{
	if (mac[0] & RTE_ETHER_GROUP_ADDR)
		return;

	uint16_t vlan = vlan_id(mbuf);

	memcpy(port->last_user.mac, mac, MAC_SIZE);
	port->last_user.vlan = vlan;
	port->has_user = true;
	if (host == TOPO_NONE)
		return;

	struct live_host *known = &ports->hosts[host];

	known->address.vlan = vlan;
	if (known->state == MAC_GIVEN)
		return;
	memcpy(known->address.mac, mac, MAC_SIZE);
	if (__builtin_expect(known->state == MAC_LEARNT, 1))
		return;
	known->state = MAC_LEARNT;
	release_held(ports, port, false);
}

void egress_tell(struct live_port *port, struct neighbour_message message, struct station to)
{
	uint8_t bytes[NEIGHBOUR_MAX_SIZE];

	memcpy(message.mac, port->device.mac, MAC_SIZE);

	struct rte_mbuf *mbuf =
		live_port_copy(port, bytes, neighbour_write(bytes, &message, to.mac));

	if (!mbuf)
		return;
	if (to.vlan != VLAN_NONE)
		vlan_insert(mbuf, to.vlan, 0);
	live_port_send_own(port, mbuf);
}

/* In the name of the host's switch. */
static void ask(struct ports *ports, struct live_port *port, const struct frame_fate *fate)
{
	const struct flow_key *key = &frame_detail(fate->frame)->headers.key;
	struct live_host *host = &ports->hosts[fate->frame->dst];
	struct neighbour_message question = {.family = key->family, .asks = true};

	if (fate->at < host->ask_at || key->family == FAMILY_MAC)
		return;
	host->ask_at = fate->at + (wide_ps)ASK_EVERY_MS * ports->wall_ms;
	address_of_node(ports->topo, topo_far_node(ports->topo, fate->frame->in_port), key->family,
			question.sender);
	memcpy(question.target, key->dst, sizeof(question.target));
	egress_tell(port, question, *address_of(port, host));
}

/* For a host whose MAC address is not known. A frame waits a little for the answer, since otherwise
 * a host's first would often be lost. */
static NEVER_INLINE void send_to_stranger(struct ports *ports, struct live_port *port,
					  const struct frame_fate *fate, struct rte_mbuf *mbuf)
{
	const struct live_host *host = &ports->hosts[fate->frame->dst];
	uint8_t priority = vlan_priority(mbuf, &frame_detail(fate->frame)->headers);

	ask(ports, port, fate);
	if (host->state != MAC_UNKNOWN) {
		send_to_host(port, host, address_of(port, host), mbuf, fate->at, priority);
		return;
	}
	if (!port->n_held)
		port->held_until = fate->at + (wide_ps)HOLD_MS * ports->wall_ms;
	port->held[port->n_held++] = (struct held_frame){mbuf, fate->frame->dst, priority};
	if (port->n_held == MOST_HELD)
		release_held(ports, port, true);
}

/* A link's MTU does not count VLAN tags. */
static uint32_t untagged_size(const uint8_t *bytes, uint32_t size)
{
	uint32_t tags = 0;

	while (tags < 2 * VLAN_TAG_SIZE && IP_AT + tags + VLAN_TAG_SIZE <= size &&
	       (load_be16(bytes + ETHER_TYPE_AT + tags) == ETHERTYPE_VLAN ||
		load_be16(bytes + ETHER_TYPE_AT + tags) == RTE_ETHER_TYPE_QINQ))
		tags += VLAN_TAG_SIZE;
	return size - tags;
}

static COLD struct rte_mbuf *lose(struct ports *ports, enum drop_reason reason)
{
	ports->counters.lost[reason]++;
	return NULL;
}

static NEVER_INLINE bool fits_with_tags(const struct live_port *port, const struct rte_mbuf *mbuf)
{
	return untagged_size(rte_pktmbuf_mtod(mbuf, const uint8_t *), mbuf->data_len) <=
		       port->longest &&
	       mbuf->data_len <= port->device.longest_frame;
}

static NEVER_INLINE struct rte_mbuf *copy_out(struct ports *ports, struct live_port *port,
					      struct rte_mbuf *mbuf)
{
	shared_payload_fill(mbuf);

	struct rte_mbuf *copy =
		live_port_copy(port, rte_pktmbuf_mtod(mbuf, const uint8_t *), mbuf->data_len);

	if (!copy)
		return lose(ports, DROP_DEVICE_REFUSED);
	mbuf_copy_notes(copy, mbuf);
	return copy;
}

/* The mbuf for `port` to send: the frame's own if it is a device's. NULL if the frame is lost. */
static struct rte_mbuf *take_out(struct ports *ports, struct live_port *port,
				 const struct frame_fate *fate)
{
	struct rte_mbuf *mbuf = frame_mbuf(fate->frame);

	if (!port)
		return lose(ports, DROP_NO_PORT);
	live_port_refresh(port, mbuf->data_len, fate->at);
	if (mbuf->data_len > port->longest && !fits_with_tags(port, mbuf))
		return lose(ports, port->longest ? DROP_TOO_BIG : DROP_DEVICE_REFUSED);
	/* A NIC can send only from a pool that was laid out for DMA. */
	if (frame_detail(fate->frame)->adopted &&
	    !(port->uses_dma && mbuf->pool->flags & RTE_MEMPOOL_F_NO_IOVA_CONTIG))
		return mbuf;
	return copy_out(ports, port, mbuf);
}

static bool was_overtaken(struct ports *ports, const struct frame *frame)
{
	const struct frame_detail *detail = frame_detail(frame);
	bool in_its_flow = recent_flow_arrive(frame->owner, detail);

	return detail->headers.deeper_kind & DEEPER_TUNNEL
		       ? recent_flows_arrive_inner(ports->flows, &detail->headers, detail->serial)
		       : in_its_flow;
}

uint32_t egress_target(const struct ports *ports, const struct frame *frame)
{
	const struct frame_detail *detail = frame_detail(frame);
	const struct recent_flow *flow = frame->owner;

	if (frame->dst != detail->src)
		return frame->dst;
	return flow && flow->first_serial <= detail->serial
		       ? flow->seen.target
		       : endpoints_node(&ports->placer.endpoints, detail->headers.key.family,
					detail->headers.key.dst);
}

/* For a frame whose flow has lost its place to another. */
static NEVER_INLINE void tally_evicted(struct ports *ports, const struct frame_fate *fate,
				       bool delivered)
{
	const struct frame *frame = fate->frame;
	const struct frame_detail *detail = frame_detail(frame);
	struct live_flow seen = {detail->headers.key, detail->src, egress_target(ports, frame),
				 .has_deeper = detail->headers.deeper_kind};

	flow_tally_add(&seen.tally, fate->at, frame->length, delivered);
	heavy_flows_add(&ports->flows->heavy, &seen, flow_key_hash(&seen.key, 0));
}

/* A switch's answer belongs to no flow. */
static ALWAYS_INLINE void tally(struct ports *ports, const struct frame_fate *fate, bool delivered)
{
	const struct frame *frame = fate->frame;
	struct recent_flow *flow = frame->owner;

	if (flow && flow->first_serial <= frame_detail(frame)->serial)
		flow_tally_add(&flow->seen.tally, fate->at, frame->length, delivered);
	else if (flow)
		tally_evicted(ports, fate, delivered);
}

/* For a frame that leaves by no port. */
static NEVER_INLINE void discard(struct ports *ports, const struct frame_fate *fate, bool delivered)
{
	tally(ports, fate, delivered);
	if (frame_detail(fate->frame)->adopted)
		mbuf_free(frame_mbuf(fate->frame));
}

static void send_out(struct ports *ports, const struct live_host *host,
		     const struct frame_fate *fate, struct rte_mbuf *mbuf)
{
	struct live_port *port = host->port;

	ports->job.size_bytes += mbuf->data_len;
	if (port->spec->mode != MODE_ROUTED)
		live_port_send(port, mbuf, fate->at, host->awaits_trains);
	else if (host->state < MAC_LEARNT)
		send_to_stranger(ports, port, fate, mbuf);
	else
		send_to_host(port, host, &host->address, mbuf, fate->at,
			     vlan_priority(mbuf, &frame_detail(fate->frame)->headers));
}

static void deliver(struct ports *ports, const struct frame_fate *fate,
		    struct capture_writer *capture)
{
	struct frame *frame = fate->frame;
	const struct live_host *host = &ports->hosts[frame->dst];
	struct rte_mbuf *own = frame_mbuf(frame);

	if (frame->flags & FRAME_INSPECTED)
		responder_settle_ttl(frame);
	if (frame->flags & FRAME_MARKED)
		rewrite_mark(rte_pktmbuf_mtod(own, uint8_t *), own->data_len,
			     &frame_detail(frame)->headers);
	if (capture) {
		shared_payload_fill(own);
		capture_write(capture, fate->at, rte_pktmbuf_mtod(own, uint8_t *), own->data_len,
			      own->data_len);
	}
	ports->counters.delivered++;
	if (frame->owner && was_overtaken(ports, frame))
		ports->counters.reordered++;

	struct rte_mbuf *mbuf = take_out(ports, host->port, fate);
	bool frees_own = mbuf != own && frame_detail(frame)->adopted;

	if (!mbuf) {
		discard(ports, fate, false);
		return;
	}
	tally(ports, fate, true);
	send_out(ports, host, fate, mbuf);
	if (__builtin_expect(frees_own, 0))
		mbuf_free(own);
}

void egress_returned(struct job *job, const struct frame_fate *fate, struct capture_writer *capture)
{
	struct ports *ports = (struct ports *)job;

	if (fate->delivered && fate->frame->in_port < ports->n_host_ports)
		deliver(ports, fate, capture);
	else
		discard(ports, fate, fate->delivered);
}

void egress_give_up(struct ports *ports, struct live_port *port, wide_ps now)
{
	if (port->n_held && now >= port->held_until)
		release_held(ports, port, true);
}
