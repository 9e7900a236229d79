/* From the ports into the fabric. */
#include <arpa/inet.h>
#include <sys/param.h>

#include "base/memory.h"
#include "ethdev/mbufs.h"
#include "ethdev/state.h"
#include "ethdev/vlan.h"

/* What the frames of one burst share. It is passed by value, so that it stays in registers. */
struct burst {
	struct ports *ports;
	struct live_port *port;
	struct job_feed *feed;
	uint32_t port_number, max_frame;
	bool routed, has_pauses, may_lend;
};

/* What became of a frame's mbuf. */
enum intake {
	INTAKE_LENT, /* The fabric has it. */
	INTAKE_SPENT,
	INTAKE_NO_MEMORY,
};

static struct headers *headers_of(const struct rte_mbuf *mbuf)
{
	return &frame_detail(mbuf_frame(mbuf))->headers;
}

static uint8_t *bytes_of(const struct rte_mbuf *mbuf)
{
	return rte_pktmbuf_mtod(mbuf, uint8_t *);
}

bool ports_read(struct ports *ports)
{
	unsigned taken = 0;

	if (ports->read_at != WIDE_NEVER)
		return false;
	for (struct live_port *port = ports->items; port < ports->items + ports->count; port++) {
		port->n_in = queues_receive(&port->queues, port->in);
		taken += port->n_in;
	}
	return taken;
}

void ports_stamp(struct ports *ports, wide_ps now)
{
	ports->read_at = now;
}

/* Counts a frame as dropped, and returns false. */
static COLD bool refuse(struct ports *ports, enum drop_reason reason)
{
	ports->counters.refused[reason]++;
	return false;
}

static void warn_of_gateway(const struct ports *ports, struct live_port *port,
			    const struct neighbour_message *question)
{
	int family = question->family == FAMILY_IPV4 ? AF_INET : AF_INET6;
	char sender[INET6_ADDRSTRLEN], target[INET6_ADDRSTRLEN];

	if (port->warned_of_gateway || port->spec->gateways.count)
		return;
	port->warned_of_gateway = true;
	inet_ntop(family, question->sender, sender, sizeof(sender));
	inet_ntop(family, question->target, target, sizeof(target));
	warnings_add(ports->warnings,
		     "%s: %s asks for %s, which is not the fabric's and gets no answer; if that is "
		     "its gateway, add gateway=%s to the port",
		     port->spec->device, sender, target, target);
}

static void answer_neighbour(struct ports *ports, struct live_port *port,
			     const struct rte_mbuf *mbuf, const struct neighbour_message *question)
{
	struct neighbour_message answer = {.family = question->family};
	bool from_user = port->has_user && !memcmp(port->last_user.mac, question->mac, MAC_SIZE);
	struct station to = {.vlan = vlan_id(mbuf)};

	if (endpoints_node(&ports->placer.endpoints, question->family, question->target) ==
		    TOPO_NONE &&
	    !gateways_answer(&port->spec->gateways, question, from_user)) {
		warn_of_gateway(ports, port, question);
		return;
	}
	egress_learn(ports, port, TOPO_NONE, question->mac, mbuf);
	memcpy(answer.sender, question->target, sizeof(answer.sender));
	memcpy(answer.target, question->sender, sizeof(answer.target));
	memcpy(to.mac, question->mac, MAC_SIZE);
	egress_tell(port, answer, to);
}

/* Returns whether the frame is one of ARP or of neighbour discovery. */
static NEVER_INLINE bool meet_neighbour(struct ports *ports, struct live_port *port,
					const struct rte_mbuf *mbuf)
{
	struct neighbour_message message;

	if (!neighbour_read(bytes_of(mbuf), mbuf->data_len, headers_of(mbuf), &message))
		return false;

	uint32_t host = endpoints_host(&ports->placer.endpoints, message.family, message.sender);

	/* Others on the link ask too, so even a port's only host is known only by its address. */
	if (ports_of_node(ports, host) == port)
		egress_learn(ports, port, host, message.mac, mbuf);
	if (neighbour_wants_answer(&message))
		answer_neighbour(ports, port, mbuf, &message);
	return true;
}

/* Returns whether the frame is a sound IP packet, and none that the port itself answers. */
static ALWAYS_INLINE bool admit_routed(struct burst in, const struct rte_mbuf *mbuf)
{
	struct ip_frame ip = {bytes_of(mbuf), mbuf->pkt_len, headers_of(mbuf)};
	const struct flow_key *key = &ip.headers->key;
	uint16_t type = load_be16(ip.bytes + ETHER_TYPE_AT);

	if (in.port->spec->vlan != KEY_UNSET && in.port->spec->vlan != vlan_id(mbuf))
		return refuse(in.ports, DROP_NOT_IP);
	if (type != ETHERTYPE_IP) {
		if (type != ETHERTYPE_IPV6 && type != ETHERTYPE_ARP)
			return refuse(in.ports, DROP_NOT_IP);
		if (meet_neighbour(in.ports, in.port, mbuf))
			return false;
	}
	if (key->family == FAMILY_MAC || !ip_is_sound(ip))
		return refuse(in.ports, DROP_MALFORMED);
	if (in.port->device.unfinished_checksums && mbuf->data_len == ip.size)
		ip_complete_checksum(ip);
	return true;
}

static ALWAYS_INLINE bool admit(struct burst in, const struct rte_mbuf *mbuf)
{
	if (mbuf->data_len < ETHERNET_HEADER_SIZE)
		return refuse(in.ports, DROP_RUNT);
	if (in.has_pauses && load_be16(bytes_of(mbuf) + ETHER_TYPE_AT) == ETHERTYPE_MAC_CONTROL)
		return !pause_hear(in.port->pause, mbuf, in.ports->read_at) &&
		       refuse(in.ports, DROP_MALFORMED);
	if (in.routed)
		return admit_routed(in, mbuf);
	/* An mbuf may hold less than max-frame. */
	return (mbuf->pkt_len <= in.max_frame && mbuf->pkt_len <= mbuf->data_len) ||
	       refuse(in.ports, DROP_TOO_BIG);
}

/* Returns false if memory runs out. */
static bool place(struct ports *ports, struct recent_flow *flow)
{
	const struct flow_key *key = &flow->seen.key;

	if (ports->specs[flow->port].mode == MODE_TRANSPARENT)
		return placer_deal(&ports->placer, flow->port, key, &flow->seen.src,
				   &flow->seen.target);
	flow->seen.src = placer_sender(&ports->placer, flow->port, key->family, key->src);
	flow->seen.target = endpoints_node(&ports->placer.endpoints, key->family, key->dst);
	return true;
}

static bool stays_on_its_link(const struct ports *ports, const struct recent_flow *flow)
{
	return ports->specs[flow->port].mode == MODE_ROUTED &&
	       ip_is_link_scoped(flow->seen.key.family, flow->seen.key.dst);
}

/* Returns NULL if memory runs out. */
static NEVER_INLINE struct recent_flow *add_flow(struct ports *ports, uint32_t port,
						 const struct rte_mbuf *mbuf)
{
	struct recent_flow *flow = recent_flows_add(
		ports->flows, mbuf->hash.rss, &headers_of(mbuf)->key, port, ports->serial + 1);

	flow->seen.has_deeper = headers_of(mbuf)->deeper_kind;
	if (stays_on_its_link(ports, flow))
		return flow;
	if (!place(ports, flow))
		return NULL;

	bool to_host = topo_is_host(ports->topo, flow->seen.target);

	flow->is_between_hosts = to_host && flow->seen.src != TOPO_NONE;
	flow->dst = to_host ? flow->seen.target : flow->seen.src;
	flow->far = ports_of_node(ports, flow->seen.target);
	return flow->seen.src == TOPO_NONE || flow_quota_claim(&ports->quota, flow) ? flow : NULL;
}

/* For a frame that is not between two hosts. Unless it is refused, it is addressed to its sender,
 * and its first switch sees to it. */
static NEVER_INLINE bool admit_stray(struct ports *ports, const struct recent_flow *flow,
				     const struct rte_mbuf *mbuf)
{
	if (stays_on_its_link(ports, flow))
		return false;
	if (flow->seen.src == TOPO_NONE)
		return refuse(ports, DROP_UNKNOWN_SOURCE);
	/* It is between others on the link, so it gets no answer, and teaches the port nothing. */
	if (flow->seen.target == TOPO_NONE &&
	    memcmp(bytes_of(mbuf), ports->items[flow->port].device.mac, MAC_SIZE))
		return refuse(ports, DROP_NO_ROUTE);
	return true;
}

/* Returns NULL if memory runs out. */
static NEVER_INLINE struct frame *copy_frame(struct job_feed *feed, struct rte_mbuf *mbuf)
{
	shared_payload_fill(mbuf);

	struct frame *frame = frame_alloc_fed(feed->frames, bytes_of(mbuf), mbuf->data_len);

	if (frame) {
		mbuf_copy_notes(frame_mbuf(frame), mbuf);
		frame_detail(frame)->headers = *headers_of(mbuf);
	}
	return frame;
}

/* A transparent port goes by DSCP, as a replay does, unless it sends pauses: those name the
 * priorities of tags. */
static ALWAYS_INLINE uint8_t channel_of(struct burst in, const struct rte_mbuf *mbuf)
{
	const struct topo *topo = in.ports->topo;

	if (in.has_pauses && vlan_is_tagged(mbuf) && !topo->dscp.n_channels)
		return (uint8_t)((load_be16(bytes_of(mbuf) + IP_AT) >> VLAN_PRIORITY_SHIFT) %
				 topo->vcs);
	if (in.routed && mbuf->ol_flags & MBUF_WAS_TAGGED && !topo->dscp.n_channels)
		return (uint8_t)(vlan_priority(mbuf, headers_of(mbuf)) % topo->vcs);
	return in.ports->channels[headers_of(mbuf)->dscp];
}

/* Readies a routed frame for its switches. One that is too long is cut, so that the buffer of its
 * first switch can hold it. Returns the TTL for its struct frame_detail. */
static ALWAYS_INLINE uint8_t ready_routed(struct burst in, const struct recent_flow *flow,
					  struct rte_mbuf *mbuf)
{
	struct live_port *far = flow->far;
	uint32_t size = mbuf->data_len;

	egress_learn(in.ports, in.port, flow->seen.src, bytes_of(mbuf) + MAC_SIZE, mbuf);
	if (far)
		live_port_refresh(far, size, in.ports->read_at);
	if (__builtin_expect(mbuf->pkt_len > size || size > in.max_frame, 0)) {
		shared_payload_fill(mbuf);
		mbuf->pkt_len = mbuf->data_len = (uint16_t)MIN(size, in.max_frame);
		return 0;
	}
	/* Switches need not look at a frame that wants nothing of them but a lower TTL. */
	return far && size <= far->longest
		       ? ip_ttl((struct ip_frame){bytes_of(mbuf), size, headers_of(mbuf)})
		       : 0;
}

static ALWAYS_INLINE enum intake feed_frame(struct burst in, struct recent_flow *flow,
					    struct rte_mbuf *mbuf)
{
	struct ports *ports = in.ports;
	uint8_t ttl = in.routed ? ready_routed(in, flow, mbuf) : 0, vc = channel_of(in, mbuf);
	struct frame *frame = in.may_lend ? frame_adopt(mbuf) : copy_frame(in.feed, mbuf);
	bool follows = flow->furthest_serial > ports->steady_since || flow->uncounted;

	if (!frame)
		return INTAKE_NO_MEMORY;
	frame->owner = flow;
	frame->dst = flow->dst;
	frame->sequence = flow->sent++;
	frame->length = mbuf->data_len;
	frame->vc = vc;
	frame->flags =
		FRAME_FED | (follows ? FRAME_FOLLOWS : 0) | (in.routed ? FRAME_INSPECTED : 0);
	frame_detail(frame)->path = flow->path;
	frame_detail(frame)->ttl = ttl;
	frame_detail(frame)->src = flow->seen.src;
	frame_detail(frame)->serial = ++ports->serial;
	if (in.has_pauses && !pause_watch(in.port->pause, flow->seen.src, vc,
					  ports->hosts[flow->seen.src].queue_bytes))
		return INTAKE_NO_MEMORY;
	in.feed->inject(in.feed, frame, ports->read_at);
	return in.may_lend ? INTAKE_LENT : INTAKE_SPENT;
}

static ALWAYS_INLINE enum intake take(struct burst in, struct rte_mbuf *mbuf)
{
	struct ports *ports = in.ports;

	if (!admit(in, mbuf))
		return INTAKE_SPENT;

	struct recent_flow *flow = recent_flows_find(ports->flows, mbuf->hash.rss,
						     &headers_of(mbuf)->key, in.port_number);

	if (__builtin_expect(!flow, 0))
		flow = add_flow(ports, in.port_number, mbuf);
	if (!flow)
		return INTAKE_NO_MEMORY;
	if (__builtin_expect(!flow->is_between_hosts, 0)) {
		if (!admit_stray(ports, flow, mbuf))
			return INTAKE_SPENT;
		if (flow->seen.target != TOPO_NONE &&
		    !responder_expect(ports->responder, flow->seen.target, ports->faults,
				      ports->read_at))
			return INTAKE_NO_MEMORY;
	}
	return feed_frame(in, flow, mbuf);
}

/* A template: the flags are constants in the copies that most frames take. */
static ALWAYS_INLINE bool take_each(struct burst in, bool routed, bool has_pauses, bool may_lend)
{
	struct rte_mbuf **spent = in.port->in;

	in.routed = routed;
	in.has_pauses = has_pauses;
	in.may_lend = may_lend;
	for (struct rte_mbuf **mbuf = spent, **end = spent + in.port->n_in; mbuf < end; mbuf++) {
		enum intake intake = take(in, *mbuf);

		if (intake == INTAKE_NO_MEMORY)
			return false;
		if (intake == INTAKE_SPENT)
			*spent++ = *mbuf;
	}
	mbufs_free(in.port->in, (unsigned)(spent - in.port->in));
	return true;
}

static bool take_burst(struct ports *ports, struct live_port *port, struct job_feed *feed)
{
	struct burst in = {ports, port, feed, (uint32_t)(port - ports->items),
			   .max_frame = ports->topo->max_frame};
	bool routed = port->spec->mode == MODE_ROUTED, may_lend = device_may_lend(&port->device),
	     ok;

	for (size_t i = 0, count = port->n_in; i < count; i++)
		recent_flows_prefetch(ports->flows, port->in[i]->hash.rss);
	live_port_refresh(port, 1, ports->read_at); /* For the answers. */
	if (port->pause || !may_lend)
		ok = take_each(in, routed, port->pause, may_lend);
	else if (routed)
		ok = take_each(in, true, false, true);
	else
		ok = take_each(in, false, false, true);
	port->n_in = 0;
	return ok;
}

bool ingress_release(struct job *job, struct job_feed *feed, wide_ps end, struct error *error)
{
	struct ports *ports = (struct ports *)job;
	bool ok = true;

	(void)end;
	for (struct live_port *port = ports->items; port < ports->items + ports->count; port++)
		ok = ok && (!port->n_in || take_burst(ports, port, feed));
	ports->read_at = WIDE_NEVER;
	return ok || error_no_memory(error);
}
