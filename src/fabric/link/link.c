#include "fabric/link/link.h"

#include <sys/param.h>

#include "fabric/link/flow_control.h"
#include "fabric/link/marking.h"

/* A kind is compared with this many of the latest. One that is missed is only stored again. */
#define RECENT_KINDS 16

/* A link is long if its frames are on their way for more than this many strides. */
#define LONG_STRIDES 16

/* The kind of one port that has faults. */
struct own_kind {
	struct link_kind kind;
	struct link_faults faults;
};

static void set_rate(struct link_kind *kind, uint64_t rate_bps)
{
	bool whole = kind->framing == FRAMING_ETHERNET && 8 * PS_PER_S % rate_bps == 0;

	kind->rate_bps = rate_bps;
	kind->byte_time = whole ? 8 * PS_PER_S / rate_bps : 0;
	kind->head_wire = head_time(rate_bps);
}

static void require_link_rx(struct link_kind *kind)
{
	kind->flight = kind->latency;
	for (unsigned lane = 0; lane < MOST_LANES; lane++)
		kind->labels[lane] |= hop_label(0, 0, 0, HOP_LINK_RX);
}

/* Whether the sender to a host could ever be short of credit, or its credit in use could sway a
 * scheme. A host frees room as a frame arrives, unless it is a memory device. A frame's credit is
 * less than twice its bytes on the wire. */
static bool host_needs_credit(const struct topo *topo, uint32_t port)
{
	const struct topo_link *link = topo_port_link(topo, port);
	uint32_t host = topo_far_node(topo, port), first = topo->nodes[host].first_port,
		 parallel = 0;
	wide_ps round_trip_bytes = (wide_ps)link->rate_bps * 2 * link->latency / (8 * PS_PER_S);

	for (uint32_t i = first; i < first + topo->nodes[host].n_ports && parallel < 2; i++)
		parallel += topo_far_node(topo, i) == topo->ports[port].node;
	return parallel > 1 || topo_is_device(topo, host) ||
	       topo_buffer(topo, port) <
		       2 * round_trip_bytes + 4 * (wide_ps)frame_cost(topo->max_frame);
}

/* A job's own lanes, and those of ACKs, are in no shared buffer. */
static enum buffer_kind choose_buffer(const struct links *links, uint32_t node,
				      const struct link_kind *kind, uint32_t lane)
{
	if (lane < links->fabric_lanes && topo_profile(links->topo, node)->memory_bytes)
		return BUFFER_SHARED;
	return flow_control_is_lossy(kind->lane_flow[lane]) ? BUFFER_QUEUE : BUFFER_RECEIVE;
}

static enum lane_control choose_control(const struct links *links, uint32_t port,
					const struct link_kind *kind, uint32_t lane)
{
	const struct topo *topo = links->topo;

	if (kind->lane_flow[lane] == FLOW_CREDIT)
		return !kind->to_host || host_needs_credit(topo, port) ? CONTROL_CREDIT
								       : CONTROL_NONE;
	if (flow_control_is_lossy(kind->lane_flow[lane]) || kind->to_host)
		return CONTROL_NONE;
	if (choose_buffer(links, topo_far_node(topo, port), kind, lane) == BUFFER_SHARED)
		return CONTROL_PFC_POOLED;
	/* A sender can replay the far buffer only if every frame that it sends gets into it. */
	return links->switches_decide ? CONTROL_PFC_SIGNALLED : CONTROL_PFC_REPLAYED;
}

static void describe_flow_control(const struct links *links, uint32_t port, struct link_kind *kind)
{
	const struct topo *topo = links->topo;
	const struct topo_link *link = topo_port_link(topo, port);
	enum flow_control overall = topo_link_flow_control(topo, link);
	bool link_rx = topo_port_is_direct(topo, port);

	kind->buffer_bytes = topo_buffer(topo, port);
	if (overall == FLOW_CREDIT)
		kind->cost_slack =
			(kind->framing == FRAMING_ETHERNET ? frame_cost(1) : FLIT_SLOT_BYTES) - 1;
	kind->cost_mask = ~kind->cost_slack;
	if (overall == FLOW_PFC) {
		kind->pause_bytes = kind->buffer_bytes - topo_headroom(topo, port);
		kind->resume_bytes = kind->pause_bytes - UINT64_C(2) * topo->max_frame;
		kind->pause_delay = link->latency + topo_response(topo, link);
	}
	for (uint32_t lane = 0; lane < links->n_lanes; lane++) {
		bool own = lane < links->fabric_lanes && overall != FLOW_CREDIT;

		kind->lane_flow[lane] =
			own ? topo->channel_controls[lane >> links->layer_bits] : overall;
		kind->controls[lane] = choose_control(links, port, kind, lane);
		kind->buffers[lane] = choose_buffer(links, topo->ports[port].node, kind, lane);
		kind->labels[lane] = hop_label(0, 0, (uint8_t)lane,
					       flow_controls[kind->controls[lane]].hop_flags);
		link_rx |= link_hop_flags(kind, lane) & HOP_HELD;
		if (kind->buffers[lane] == BUFFER_SHARED &&
		    flow_control_is_lossy(kind->lane_flow[lane]))
			kind->pooled_queues |= UINT64_C(1) << lane;
	}
	if (link_rx)
		require_link_rx(kind);
}

/* How long a queue of `port` can grow, if it is the only one, before a pause or a drop. */
static uint64_t room_to_queue(const struct topo *topo, uint32_t port, uint64_t pool_bytes)
{
	const struct switch_profile *profile = topo_profile(topo, topo->ports[port].node);
	uint32_t peer = topo->ports[port].peer;
	double alpha = topo_least_alpha(topo, topo->ports[port].node);

	if (profile->memory_bytes)
		return (uint64_t)((double)pool_bytes * alpha / (1 + alpha));
	if (topo_link_flow_control(topo, topo_port_link(topo, port)) == FLOW_PFC)
		return topo_buffer(topo, peer) - topo_headroom(topo, peer);
	return topo_buffer(topo, port);
}

static void describe_marking(const struct topo *topo, uint32_t port, uint64_t pool_bytes,
			     const struct marking_plan *plan, struct link_kind *kind)
{
	for (uint32_t i = 0; i < plan->count; i++) {
		const struct marking_settings *settings = i ? &plan->settings[i] : NULL;
		struct marking_settings fitted =
			marking_fit(settings, topo_profile(topo, topo->ports[port].node),
				    kind->rate_bps, room_to_queue(topo, port, pool_bytes));

		if (settings && settings->spares_hosts && kind->to_host)
			fitted.kmin_bytes = fitted.kmax_bytes = UINT64_MAX;
		kind->marking[i] =
			(struct marking_levels){fitted.kmin_bytes, fitted.kmax_bytes, fitted.pmax};
	}
}

static void describe(const struct links *links, const struct stage_map *stages, uint32_t port,
		     struct link_kind *kind)
{
	const struct topo *topo = links->topo;
	const struct topo_link *link = topo_port_link(topo, port);
	uint32_t far_node = topo_far_node(topo, port);

	/* This clears the padding too, as kinds are compared by their bytes. */
	memset(kind, 0, sizeof(*kind));
	kind->latency = link->latency;
	kind->flight = link->latency + topo->nodes[far_node].latency;
	kind->stage = stage_of(stages, topo, port);
	kind->at_host = topo_is_host(topo, topo->ports[port].node);
	kind->to_host = topo_is_host(topo, far_node);
	kind->cuts_through = topo->cut_through && !kind->to_host;
	kind->wraps = link->wraps;
	kind->scale_up = topo_link_is_scale_up(link);
	kind->framing = link->framing;
	kind->dimension = link->dimension;
	if (!links->switches_decide && !kind->to_host)
		kind->path_mask = (1U << links->path_bits) - 1;
	set_rate(kind, link->rate_bps);
	describe_flow_control(links, port, kind);
}

static void create_ports(struct links *links, const struct stage_map *stages,
			 const struct link_options *options)
{
	const struct topo *topo = links->topo;
	const uint16_t *shard_of = options->shard_of;
	struct link_kind *kinds = links->kinds;
	uint64_t pool_bytes = 0; /* Of the port's node. */
	size_t count = 0;

	for (uint32_t port = 0; port < topo->n_ports; port++) {
		size_t oldest = count > RECENT_KINDS ? count - RECENT_KINDS : 0, same = count;
		uint32_t near = topo->ports[port].node, far = topo_far_node(topo, port);

		if (port == topo->nodes[near].first_port)
			pool_bytes = topo_pool_bytes(topo, near);
		describe(links, stages, port, &kinds[count]);
		describe_marking(topo, port, pool_bytes, options->marking, &kinds[count]);
		for (size_t i = count; same == count && i > oldest; i--)
			if (!memcmp((void *)&kinds[i - 1], (void *)&kinds[count], sizeof(*kinds)))
				same = i - 1;
		count += same == count;
		links->whole_byte_times &= kinds[same].byte_time != 0;
		links->ports[port].kind = &kinds[same];
		links->peers[port] = (struct peer){
			.port = topo->ports[port].peer,
			.node = far,
			.first_port = topo->nodes[far].first_port,
			.shard = shard_of ? (uint8_t)shard_of[far] : 0,
			.posted = shard_of && shard_of[far] != shard_of[near],
		};
		for (uint32_t lane = 0; lane < links->n_lanes; lane++)
			links_lane(links, port, lane)->credit =
				flow_controls[kinds[same].controls[lane]].first_credit(
					&kinds[same]);
	}
}

static uint32_t choose_path_bits(const struct topo *topo)
{
	uint32_t most_ports = 1;

	for (uint32_t node = topo->n_hosts; node < topo->n_nodes; node++)
		most_ports = MAX(most_ports, topo->nodes[node].n_ports);
	return 32 - (uint32_t)__builtin_clz(most_ports);
}

bool links_init(struct links *links, const struct topo *topo, const struct stage_map *stages,
		const struct link_options *options)
{
	uint32_t layer_bits = topo_has_dateline(topo);
	uint32_t n_lanes = (options->vcs + options->has_acks) << layer_bits;
	size_t all_lanes = (size_t)topo->n_ports * n_lanes;

	*links = (struct links){
		.ports = memory_aligned(topo->n_ports, sizeof(*links->ports)),
		.peers = memory_aligned(topo->n_ports, sizeof(*links->peers)),
		.lanes = memory_aligned(all_lanes, sizeof(*links->lanes)),
		.has_pfc = topo->flow_control == FLOW_PFC,
		.whole_byte_times = true,
		.pfc = memory_aligned(topo->flow_control == FLOW_PFC ? all_lanes : 0,
				      sizeof(*links->pfc)),
		.buffers = calloc(all_lanes, sizeof(*links->buffers)),
		.backlogs = memory_aligned(
			options->switches_decide || options->may_decide ? all_lanes : 0,
			sizeof(*links->backlogs)),
		.extras = memory_aligned(topo->n_ports, sizeof(*links->extras)),
		.counts = calloc(topo->n_ports, sizeof(*links->counts)),
		.n_lanes = n_lanes,
		.data_lanes = options->vcs << layer_bits,
		.fabric_lanes = topo->vcs << layer_bits,
		.n_channels = options->vcs,
		.layer_bits = layer_bits,
		.path_bits = choose_path_bits(topo),
		.switches_decide = options->switches_decide,
		.cuts_through = topo->cut_through,
		.marks = options->marking->count,
		.seed = options->seed,
		.topo = topo,
		/* Only the few that are used are ever given memory. */
		.kinds = calloc(topo->n_ports, sizeof(*links->kinds)),
	};
	for (uint32_t lane = 0; lane < n_lanes; lane++)
		links->marking_of_lane[lane] = options->marking->of_channel[lane >> layer_bits];
	if (links->marks && n_lanes > 1 &&
	    !(links->joined_bytes = calloc(all_lanes, sizeof(*links->joined_bytes))))
		return false;
	if (topo->schedule != SCHEDULE_IN_TURN && options->vcs > 1 &&
	    !(links->shares = calloc((size_t)topo->n_ports * options->vcs, sizeof(*links->shares))))
		return false;
	if (!links->ports || !links->buffers || !links->peers || !links->lanes || !links->pfc ||
	    !links->backlogs || !links->extras || !links->counts || !links->kinds)
		return false;
	create_ports(links, stages, options);
	return true;
}

void links_clear(struct links *links)
{
	for (uint32_t i = 0; links->ports && i < links->topo->n_ports; i++)
		if (links->ports[i].kind && links->ports[i].kind->faults)
			free((void *)links->ports[i].kind);
	free(links->ports);
	free(links->peers);
	free(links->lanes);
	free(links->pfc);
	free(links->buffers);
	free(links->joined_bytes);
	free(links->shares);
	free(links->backlogs);
	free(links->extras);
	free(links->counts);
	free(links->kinds);
}

struct lookahead links_lookahead(const struct links *links, const struct node *nodes)
{
	struct lookahead lookahead = {
		.from_to = {{LONGEST_WINDOW, LONGEST_WINDOW}, {LONGEST_WINDOW, LONGEST_WINDOW}}};

	for (uint32_t port = 0; port < links->topo->n_ports; port++) {
		const struct link_kind *kind = links->ports[port].kind;
		unsigned near = nodes[links->topo->ports[port].node].side;
		unsigned far = nodes[links->peers[port].node].side;
		ps_t *forwards = &lookahead.from_to[near][far],
		     *back = &lookahead.from_to[far][near];

		lookahead.joined[near][far] = true;
		*forwards = ps_min(*forwards, kind->flight);
		for (uint32_t lane = 0; lane < links->n_lanes; lane++)
			if (kind->controls[lane] != CONTROL_NONE)
				*back = ps_min(*back, kind->latency);
	}
	return lookahead;
}

void links_let_switches_decide(struct links *links)
{
	links->switches_decide = true;
	for (uint32_t port = 0; port < links->topo->n_ports; port++)
		((struct link_kind *)links->ports[port].kind)->path_mask = 0;
}

void links_post_long_links(struct links *links, ps_t stride)
{
	for (uint32_t port = 0; port < links->topo->n_ports; port++)
		links->peers[port].posted |=
			links->ports[port].kind->flight > LONG_STRIDES * stride;
}

bool links_unshare_kinds(struct links *links, uint32_t link)
{
	for (unsigned end = 0; end < 2; end++) {
		struct port *port = &links->ports[links->topo->links[link].ports[end]];

		if (port->kind->faults)
			continue;

		struct own_kind *own = malloc(sizeof(*own));

		if (!own)
			return false;
		*own = (struct own_kind){.kind = *port->kind};
		own->kind.faults = &own->faults;
		require_link_rx(&own->kind);
		port->kind = &own->kind;
	}
	return true;
}

void links_set_state(struct links *links, uint32_t link, const struct link_state *state)
{
	const uint32_t *ends = links->topo->links[link].ports;

	for (unsigned end = 0; end < 2; end++) {
		struct link_kind *kind = (struct link_kind *)links->ports[ends[end]].kind;

		set_rate(kind, state->rate_bps);
		if (kind->down != state->down)
			kind->faults->broken_until =
				state->down ? PS_NEVER : links->ports[ends[!end]].idle_at;
		kind->down = state->down;
		kind->faults->loss = 1 - state->delivered_share;
		kind->faults->shunned = state->shunned;
	}
}
