#include "ethdev/responder.h"

#include <netinet/in.h>
#include <stdlib.h>

#include <rte_mbuf.h>

#include "ethdev/addresses.h"
#include "ethdev/icmp.h"
#include "ethdev/recent_flows.h"
#include "packet/parse.h"
#include "packet/wire.h"

#define BURST 200	 /* Answers that a switch may give at once. */
#define WAY_INTERVALS 10 /* How long a way lasts, once there are faults. */
#define NO_WAY UINT16_MAX

struct switch_state {
	ps_t paid_until; /* Each answer moves it on by an interval. */
	uint16_t *way;	 /* Each switch's port towards this one, or NULL until it is needed. */
	wide_ps found_at;
};

struct responder {
	const struct topo *topo;
	ps_t interval;
	struct switch_state switches[];
};

struct responder *responder_create(const struct topo *topo, ps_t interval, struct error *error)
{
	struct responder *responder =
		calloc(1, sizeof(*responder) + topo->n_switches * sizeof(struct switch_state));

	if (!responder) {
		(void)error_no_memory(error);
		return NULL;
	}
	responder->topo = topo;
	responder->interval = interval;
	return responder;
}

void responder_destroy(struct responder *responder)
{
	for (uint32_t i = 0; responder && i < responder->topo->n_switches; i++)
		free(responder->switches[i].way);
	free(responder);
}

/* Routes lead only to hosts, so this is a search by breadth from the switch. */
static void find_ways(const struct topo *topo, uint32_t target, const bool *down, uint16_t *way,
		      uint32_t *queue)
{
	uint32_t queued = 1;

	for (uint32_t i = 0; i < topo->n_switches; i++)
		way[i] = NO_WAY;
	queue[0] = target;
	for (uint32_t i = 0; i < queued; i++) {
		const struct topo_node *near = &topo->nodes[queue[i]];

		for (uint32_t port = near->first_port; port < near->first_port + near->n_ports;
		     port++) {
			uint32_t far = topo_far_node(topo, port);

			if (topo_is_host(topo, far) || far == target ||
			    down[topo->ports[port].link] ||
			    !topo_port_sends(topo, topo->ports[port].peer) ||
			    way[far - topo->n_hosts] != NO_WAY)
				continue;
			way[far - topo->n_hosts] =
				(uint16_t)(topo->ports[port].peer - topo->nodes[far].first_port);
			queue[queued++] = far;
		}
	}
}

/* By link. NULL if memory runs out. */
static bool *find_down(const struct topo *topo, const fault_list *faults, wide_ps now)
{
	bool *down = calloc(topo->n_links, sizeof(*down));

	for (size_t i = 0; down && i < faults->count; i++) {
		const struct fault *fault = &faults->items[i];

		if (fault->effect == FAULT_DOWN && fault_holds(fault, now, 0))
			for (size_t j = 0; j < fault->links.count; j++)
				down[fault->links.items[j]] = true;
	}
	return down;
}

bool responder_expect(struct responder *responder, uint32_t node, const fault_list *faults,
		      wide_ps now)
{
	const struct topo *topo = responder->topo;
	struct switch_state *state = &responder->switches[node - topo->n_hosts];

	if (state->way && (!faults->count ||
			   now - state->found_at < (wide_ps)WAY_INTERVALS * responder->interval))
		return true;
	if (!state->way)
		state->way = calloc(topo->n_switches, sizeof(*state->way));

	uint32_t *queue = calloc(topo->n_switches, sizeof(*queue));
	bool *down = find_down(topo, faults, now);
	bool ok = state->way && queue && down;

	if (ok)
		find_ways(topo, node, down, state->way, queue);
	state->found_at = now;
	free(queue);
	free(down);
	return ok;
}

static bool may_answer_now(struct responder *responder, const struct job_switch *at)
{
	ps_t *paid_until = &responder->switches[at->node - responder->topo->n_hosts].paid_until;
	ps_t debt = *paid_until - at->now;

	/* The difference wraps if that time has passed, or if the epoch has moved. */
	if (debt > BURST * responder->interval)
		debt = 0;
	if (debt + responder->interval > BURST * responder->interval)
		return false;
	*paid_until = at->now + debt + responder->interval;
	return true;
}

static struct ip_frame as_ip(const struct frame *frame)
{
	struct ip_frame ip = {.headers = &frame_detail(frame)->headers};

	ip.bytes = frame_bytes(frame, &ip.size);
	return ip;
}

/* It touches only the IP header, so a payload may stay shared. */
void responder_settle_ttl(struct frame *frame)
{
	struct rte_mbuf *mbuf = frame_mbuf(frame);
	struct ip_frame ip = {rte_pktmbuf_mtod(mbuf, uint8_t *), mbuf->data_len,
			      &frame_detail(frame)->headers};

	if (frame_detail(frame)->ttl)
		ip_set_ttl(ip, frame_detail(frame)->ttl);
	frame_detail(frame)->ttl = 0;
}

static void answer(struct responder *responder, struct job_switch *at, const struct frame *about,
		   enum icmp_answer kind, uint32_t mtu)
{
	const struct topo *topo = responder->topo;
	struct ip_frame ip = as_ip(about);
	uint8_t bytes[FRAME_MAX_LENGTH], from[16];

	if (!icmp_may_answer(ip) || !may_answer_now(responder, at))
		return;
	address_of_node(topo, at->node, ip.headers->key.family, from);

	uint32_t size = icmp_answer(bytes, topo->max_frame, kind, ip, from, mtu);
	struct frame *frame = size ? frame_alloc_fed(at->frames, bytes, size) : NULL;

	if (!frame)
		return;

	struct frame_detail *detail = frame_detail(frame);
	const struct recent_flow *flow = about->owner;

	parse_headers(link_types, bytes, size, &detail->headers);
	frame_mbuf(frame)->ol_flags = 0;
	frame_mbuf(frame)->hash.rss = 0;
	detail->src = at->node;
	detail->ttl = 0;
	detail->path = 0;
	detail->serial = frame_detail(about)->serial;
	frame->dst = frame_detail(about)->src;
	frame->length = (uint16_t)size;
	frame->vc = about->vc;
	frame->flags |= FRAME_INSPECTED | (flow && flow->uncounted ? FRAME_FOLLOWS : 0);
	at->originate(at, frame);
}

static struct verdict refuse(struct responder *responder, struct job_switch *at,
			     const struct frame *frame, enum icmp_answer kind,
			     enum drop_reason reason)
{
	answer(responder, at, frame, kind, 0);
	return (struct verdict){VERDICT_DROP, .reason = reason};
}

static struct verdict refuse_as_too_big(struct responder *responder, struct job_switch *at,
					const struct frame *frame, uint32_t longest)
{
	answer(responder, at, frame, ANSWER_TOO_BIG, longest - IP_AT);
	return (struct verdict){VERDICT_DROP, .reason = DROP_TOO_BIG};
}

static bool is_next_to(const struct topo *topo, uint32_t host, uint32_t node)
{
	for (uint32_t i = 0; i < topo->nodes[host].n_ports; i++)
		if (topo_far_node(topo, topo->nodes[host].first_port + i) == node)
			return true;
	return false;
}

static struct verdict consume(struct responder *responder, struct job_switch *at,
			      const struct frame *frame)
{
	struct ip_frame ip = as_ip(frame);

	if (icmp_is_echo_request(ip))
		answer(responder, at, frame, ANSWER_ECHO, 0);
	else if (ip.headers->key.proto == IPPROTO_UDP)
		answer(responder, at, frame, ANSWER_NO_LISTENER, 0);
	return (struct verdict){.action = VERDICT_CONSUME};
}

struct verdict responder_inspect(struct responder *responder, struct job_switch *at,
				 struct frame *frame, uint32_t target, uint32_t longest)
{
	const struct topo *topo = responder->topo;
	struct ip_frame ip = as_ip(frame);
	struct verdict verdict = {.action = VERDICT_ROUTE};

	responder_settle_ttl(frame);
	if (ip_end(ip) > ip.size)
		return refuse_as_too_big(responder, at, frame, topo->max_frame);
	if (target == at->node)
		return consume(responder, at, frame);
	if (target != TOPO_NONE && !topo_is_host(topo, target)) {
		verdict.action = VERDICT_STEER;
		verdict.port =
			responder->switches[target - topo->n_hosts].way[at->node - topo->n_hosts];
	}
	if (target == TOPO_NONE || verdict.port == NO_WAY)
		return refuse(responder, at, frame, ANSWER_NO_ROUTE, DROP_NO_ROUTE);
	if (verdict.action == VERDICT_ROUTE && at->unreachable)
		return refuse(responder, at, frame, ANSWER_NO_HOST, DROP_NO_ROUTE);
	if (ip.size > longest && is_next_to(topo, target, at->node))
		return longest ? refuse_as_too_big(responder, at, frame, longest)
			       : refuse(responder, at, frame, ANSWER_NO_HOST, DROP_DEVICE_REFUSED);
	if (ip_ttl(ip) <= 1)
		return refuse(responder, at, frame, ANSWER_EXPIRED, DROP_TTL);
	ip_set_ttl(ip, ip_ttl(ip) - 1);
	return verdict;
}
