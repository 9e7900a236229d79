/* A scheme that keeps a flow on one path is asked for that path. Any other is taken to split a
 * flow's bytes evenly at each choice, as spraying does. */
#include "report/findings/forecast.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/route_cycles.h"
#include "packet/roce.h"
#include "report/paths.h"
#include "route/walk.h"
#include "topo/timing.h"
#include "traffic/placement.h"

/* Splitting may take this many steps, and a few more for each hop of the run. */
#define FREE_STEPS (UINT64_C(1) << 24)
#define STEPS_PER_HOP 4

/* At this rate a bit takes a picosecond. */
#define BIT_PER_PS_BPS UINT64_C(1000000000000)

/* The bits that have reached each node, on their way to one destination switch. */
struct wave {
	double *bits;	 /* By node. */
	uint32_t *nodes; /* Those that have any. */
	size_t count;
};

struct model {
	const struct inquiry *inquiry;
	struct topo topo; /* The run's, but for its routing. */
	struct scheme *scheme;
	struct routes *routes; /* NULL if the run's will do. */
	struct routers *routers;
	double *bits; /* By port. */
	/* By port, while flows are split. Looking each up in the graph would miss the cache. */
	uint32_t *far_nodes;
	bool all_routed;
	uint64_t steps;
};

static double wire_bits(const struct topo *topo, const struct flow_record *flow)
{
	const struct topo_link *link = topo_port_link(topo, topo->nodes[flow->src].first_port);
	uint64_t frames = flow->frames ?: 1, length = (flow->bytes + frames - 1) / frames;

	if (!flow->fed && !flow->bare)
		length += ROCE_OVERHEAD;
	return (double)frames *
	       (double)framing_wire_time(link->framing, (uint32_t)length, BIT_PER_PS_BPS);
}

/* A flow to or from a switch crosses one link, which no scheme chooses. */
static void add_single_hop(struct model *model, const struct flow_record *flow)
{
	const struct topo_node *node = &model->topo.nodes[flow->src];

	for (uint32_t port = node->first_port; port < node->first_port + node->n_ports; port++) {
		if (topo_far_node(&model->topo, port) == flow->dst) {
			model->bits[port] += wire_bits(&model->topo, flow);
			return;
		}
	}
}

static void follow_paths(struct model *model)
{
	const struct counters *counters = model->inquiry->counters;
	uint64_t generated = 0;

	for (uint64_t i = 0; i < counters->n_flows; i++) {
		const struct flow_record *flow = &counters->flows[i];
		double bits = wire_bits(&model->topo, flow);
		struct probe probe = {0};

		generated += !flow->fed;
		if (flow_ends_at_switch(&model->topo, flow)) {
			add_single_hop(model, flow);
			continue;
		}
		if (flow->fed) {
			probe_fed(&probe, flow->src, flow->dst,
				  &(struct headers){.key = *flow->key});
		} else {
			probe_generated(&probe, &model->topo, flow->src, flow->dst, flow->sport,
					generated - 1);
			probe_apply_stated(&probe, &flow->stated);
		}
		if (flow->bare)
			probe_make_bare(&probe);

		struct walk walk = walk_start(model->routers, &probe);

		for (unsigned hop = 0; hop < PATH_MAX_HOPS && walk_next(&walk); hop++)
			model->bits[walk.port] += bits;
		model->all_routed &= walk_arrived(&walk);
	}
}

/* Shares `bits` among the node's members for `dst`. What reaches another switch joins `next`. The
 * links to hosts are left out, since a wave holds the bits of several hosts. */
static void split_at(struct model *model, uint32_t node, uint32_t dst, double bits,
		     struct wave *next)
{
	struct members members = routers_members(model->routers, node, dst);
	uint32_t first_port = model->topo.nodes[node].first_port;
	double share = bits / MAX(members.count, 1);

	model->all_routed &= members.count > 0;
	model->steps += members.count;
	for (uint32_t i = 0; i < members.count; i++) {
		uint32_t port = first_port + members.ports[i], far = model->far_nodes[port];

		if (topo_is_host(&model->topo, far))
			continue;
		model->bits[port] += share;
		if (next->bits[far] == 0)
			next->nodes[next->count++] = far;
		next->bits[far] += share;
	}
}

/* Moves the first wave on until all of it has arrived. Both waves are then empty. */
static void spread_to(struct model *model, uint32_t dst, struct wave waves[2])
{
	for (unsigned hop = 0; waves[hop % 2].count; hop++) {
		struct wave *wave = &waves[hop % 2];

		while (wave->count) {
			uint32_t node = wave->nodes[--wave->count];
			double bits = wave->bits[node];

			wave->bits[node] = 0;
			if (hop < PATH_MAX_HOPS)
				split_at(model, node, dst, bits, &waves[1 - hop % 2]);
		}
	}
}

/* Hosts whose only link to the network leads to one switch are reached by the same routes, and
 * share that switch's number here. Any other host has its own. */
static uint32_t destination_group(const struct topo *topo, uint32_t host)
{
	const struct topo_node *node = &topo->nodes[host];
	uint32_t links = 0, far = host;

	for (uint32_t port = node->first_port; port < node->first_port + node->n_ports; port++) {
		if (!topo_link_is_scale_up(topo_port_link(topo, port))) {
			far = topo_far_node(topo, port);
			links++;
		}
	}
	return links == 1 ? far : host;
}

struct grouped_flow {
	uint32_t group, flow;
};

static int compare_groups(const void *left, const void *right)
{
	const struct grouped_flow *a = left, *b = right;

	if (a->group != b->group)
		return a->group < b->group ? -1 : 1;
	return (a->flow > b->flow) - (a->flow < b->flow);
}

static bool stays_in_server(struct model *model, const struct flow_record *flow)
{
	struct members members = routers_members(model->routers, flow->src, flow->dst);
	uint32_t first_port = model->topo.nodes[flow->src].first_port;

	return members.count &&
	       topo_link_is_scale_up(topo_port_link(&model->topo, first_port + members.ports[0]));
}

static bool spread_groups(struct model *model, const struct grouped_flow *order, size_t count,
			  struct wave waves[2])
{
	const struct counters *counters = model->inquiry->counters;
	uint64_t most_steps = FREE_STEPS + STEPS_PER_HOP * model->inquiry->report->packets.hops;

	for (uint64_t i = 0; i < count && model->steps <= most_steps; i++) {
		const struct flow_record *flow = &counters->flows[order[i].flow];

		if (!stays_in_server(model, flow))
			split_at(model, flow->src, flow->dst, wire_bits(&model->topo, flow), waves);
		if (i + 1 == count || order[i + 1].group != order[i].group)
			spread_to(model, flow->dst, waves);
	}
	return model->steps <= most_steps;
}

/* No scheme changes what a host receives, so its links keep the bytes that they counted. */
static void add_links_to_hosts(struct model *model)
{
	const struct topo *topo = &model->topo;

	for (uint32_t port = 0; port < topo->n_ports; port++) {
		if (topo_is_host(topo, topo_far_node(topo, port)))
			model->bits[port] = link_needed_ps(model->inquiry->source, port) *
					    (double)topo_port_link(topo, port)->rate_bps / PS_PER_S;
	}
}

static bool spread_evenly(struct model *model)
{
	const struct counters *counters = model->inquiry->counters;
	size_t n_nodes = model->topo.n_nodes;
	struct grouped_flow *order = calloc(counters->n_flows, sizeof(*order));
	double *bits = calloc(2 * n_nodes, sizeof(*bits));
	uint32_t *nodes = calloc(2 * n_nodes, sizeof(*nodes));
	bool ok = order && bits && nodes &&
		  (model->far_nodes = calloc(model->topo.n_ports, sizeof(*model->far_nodes)));

	if (ok) {
		size_t count = 0;

		for (uint32_t port = 0; port < model->topo.n_ports; port++)
			model->far_nodes[port] = topo_far_node(&model->topo, port);
		for (uint32_t i = 0; i < counters->n_flows; i++) {
			const struct flow_record *flow = &counters->flows[i];

			if (flow_ends_at_switch(&model->topo, flow))
				add_single_hop(model, flow);
			else
				order[count++] = (struct grouped_flow){
					destination_group(&model->topo, flow->dst), i};
		}
		array_sort(order, count, sizeof(*order), compare_groups);
		ok = spread_groups(
			model, order, count,
			(struct wave[]){{bits, nodes, 0}, {bits + n_nodes, nodes + n_nodes, 0}});
		add_links_to_hosts(model);
	}
	free(order);
	free(bits);
	free(nodes);
	return ok;
}

/* A link is left out if it is down from the start or stays down to the end. */
static bool make_routes(struct model *model, const struct forecast_change *change,
			struct error *error)
{
	const fault_list *faults = model->inquiry->source->faults;
	bool *down = calloc(model->topo.n_links, sizeof(*down));
	bool changed = change->routing || change->n_links_out;

	if (!down)
		return false;
	for (size_t i = 0; faults && i < faults->count; i++) {
		const struct fault *fault = &faults->items[i];

		if (fault->effect != FAULT_DOWN || (fault->at && fault->until != WIDE_NEVER))
			continue;
		for (size_t j = 0; j < fault->links.count; j++)
			changed = down[fault->links.items[j]] = true;
	}
	for (size_t i = 0; i < change->n_links_out; i++)
		down[change->links_out[i]] = true;
	if (changed)
		model->routes = routes_create_without(&model->topo, down, error);
	free(down);
	return !changed || model->routes;
}

static bool make_routers(struct model *model, const struct forecast_change *change)
{
	const struct report_source *source = model->inquiry->source;
	const char *scheme = change->scheme ?: source->scheme;
	struct error error = {0};

	if (change->routing)
		model->topo.routing = *change->routing;
	if (scheme)
		model->scheme = scheme_create(scheme, &error);
	if ((scheme && !model->scheme) || !make_routes(model, change, &error))
		return false;
	model->routers = routers_create(
		&(struct routers_config){.topo = &model->topo,
					 .routes = change->routing ? model->routes : source->routes,
					 .scheme = model->scheme,
					 .seed = source->seed,
					 .turns = source->routers ? routers_turns(source->routers)
								  : NULL},
		&error);
	if (model->routers && model->routes)
		routers_set_routes(model->routers, model->routes);
	return model->routers &&
	       placement_pin(model->routers, source->jobs, source->counters->n_jobs, &error);
}

/* The share of its rate that a link's credits allow. A buffer that limited no link of the run may
 * limit one that a change loads more. */
static double credit_share(const struct inquiry *inquiry, uint32_t port)
{
	const struct topo *topo = inquiry->topo;

	if (topo->flow_control != FLOW_CREDIT ||
	    topo_port_link(topo, port)->buffer_bytes == BUFFER_AUTO)
		return 1;

	uint32_t length =
		link_mean_length(inquiry->source, port) ?: roce_length(inquiry->source->payload);

	return fmin(link_credit_loop(topo, port, MIN(length, topo->max_frame)).ceiling, 1);
}

static void count_link(struct forecast *forecast, const struct topo *topo, uint32_t port,
		       double time_ps)
{
	forecast->busiest_ps = fmax(forecast->busiest_ps, time_ps);
	if (!link_joins_switches(topo, port))
		return;
	forecast->busiest_fabric_ps = fmax(forecast->busiest_fabric_ps, time_ps);
	forecast->contention += time_ps * time_ps;
}

/* A slow link counts at its lowest rate, whenever that is in force. */
static struct forecast find_busiest(const struct model *model)
{
	const struct topo *topo = &model->topo;
	const fault_list *faults = model->inquiry->source->faults;
	struct forecast forecast = {.known = true, .all_routed = model->all_routed};
	double *slow_bps = calloc(topo->n_links, sizeof(*slow_bps));

	if (!slow_bps)
		return (struct forecast){0};
	for (size_t i = 0; faults && i < faults->count; i++) {
		const struct fault *fault = &faults->items[i];

		for (size_t j = 0; fault->effect == FAULT_SLOW && j < fault->links.count; j++) {
			double *rate_bps = &slow_bps[fault->links.items[j]];

			*rate_bps = fmin(*rate_bps ?: INFINITY, (double)fault->rate_bps);
		}
	}
	for (uint32_t port = 0; port < topo->n_ports; port++) {
		double rate_bps = fmin(slow_bps[topo->ports[port].link] ?: INFINITY,
				       credit_share(model->inquiry, port) *
					       (double)topo_port_link(topo, port)->rate_bps);

		count_link(&forecast, topo, port, model->bits[port] * PS_PER_S / rate_bps);
	}
	free(slow_bps);
	return forecast;
}

/* If memory runs out, the forecast is not known, and the finding goes without a remedy. */
struct forecast forecast_load(const struct inquiry *inquiry, const struct forecast_change *change)
{
	struct forecast forecast = {0};

	if (!inquiry->baseline.lists_all_flows)
		return forecast;

	struct model model = {inquiry, *inquiry->topo, .all_routed = true,
			      .bits = calloc(inquiry->topo->n_ports, sizeof(*model.bits))};

	if (model.bits && make_routers(&model, change)) {
		bool splits = routers_may_split(model.routers, false);

		if (!splits)
			follow_paths(&model);
		if (!splits || spread_evenly(&model))
			forecast = find_busiest(&model);
	}
	routers_destroy(model.routers);
	routes_destroy(model.routes);
	scheme_destroy(model.scheme);
	free(model.bits);
	free(model.far_nodes);
	return forecast;
}

bool faults_leave_hosts_connected(const struct inquiry *inquiry)
{
	struct model model = {inquiry, .topo = *inquiry->topo};
	struct error error = {0};
	bool connected = make_routes(&model, &(struct forecast_change){0}, &error);
	const struct routes *routes = model.routes ?: inquiry->source->routes;

	for (uint32_t host = 1; connected && host < model.topo.n_hosts; host++)
		connected = routes_reach(routes, 0, host) && routes_reach(routes, host, 0);
	routes_destroy(model.routes);
	return connected;
}

bool forecast_has_no_cycle(const struct inquiry *inquiry, const struct forecast_change *change)
{
	struct model model = {inquiry, .topo = *inquiry->topo};
	struct error error = {0};
	bool none = make_routes(&model, change, &error) &&
		    routes_have_no_cycle(&model.topo, model.routes ?: inquiry->source->routes);

	routes_destroy(model.routes);
	return none;
}

struct forecast forecast_actual(const struct inquiry *inquiry)
{
	struct forecast forecast = {.known = true, .all_routed = !inquiry->hosts_are_cut_off};

	if (inquiry->report->outcome != OUTCOME_COMPLETE &&
	    !routers_may_split(inquiry->source->routers, false))
		return forecast_load(inquiry, &(struct forecast_change){0});
	for (uint32_t port = 0; port < inquiry->topo->n_ports; port++)
		count_link(
			&forecast, inquiry->topo, port,
			fmax((double)inquiry->counters->links[port].busy,
			     link_needed_ps(inquiry->source, port) / credit_share(inquiry, port)));
	return forecast;
}
