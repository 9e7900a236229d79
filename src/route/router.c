#include "route/router.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "packet/roce.h"
#include "route/capacity.h"
#include "route/d_mod_k.h"
#include "route/lags.h"

struct router {
	const struct routes *routes;
	struct balancer *balancer;
	pick_fn *pick;
	uint32_t node, first_port;
	uint16_t n_shunned;
	bool at_host;
	bool has_table, follows_table; /* A real one, from InfiniBand's tools. */
	const bool *shunned;	       /* By its own numbers for its ports, as is the next. */
	uint16_t *members;	       /* Room for a group that is not in the routes. */
	const struct routers *all;
};

struct routers {
	struct survey survey;
	const struct topo *topo;
	const struct routes *intact, *routes;
	struct scheme *host_scheme;
	uint64_t seed;
	bool senders_split;
	const turn_list *turns;
	struct router *nodes;
	bool *shunned;
	uint16_t *members, *intact_members; /* Room for each node's, by port. */
	struct lag_span *lags;
	struct capacities *capacities; /* NULL until a scheme needs them. */
	struct d_mod_k *d_mod_k;       /* The same. */
};

static struct members intact_members(const struct survey *survey, uint32_t node, uint32_t dst)
{
	return routes_at_switch(((const struct routers *)survey)->intact, node, dst);
}

static bool prepare_weights(struct survey *survey, struct error *error)
{
	struct routers *routers = (struct routers *)survey;

	if (!routers->capacities)
		routers->capacities =
			capacities_create(routers->topo, routers->routes, routers->lags, error);
	return routers->capacities;
}

static void weigh(const struct survey *survey, uint32_t node, const struct choice *choice,
		  uint32_t *weights)
{
	capacities_weigh(((const struct routers *)survey)->capacities, node, choice->frame->dst,
			 choice->members, weights);
}

static bool prepare_spread(struct survey *survey, struct error *error)
{
	struct routers *routers = (struct routers *)survey;

	if (!routers->d_mod_k)
		routers->d_mod_k = d_mod_k_create(routers->topo);
	return routers->d_mod_k || error_no_memory(error);
}

static uint32_t spread(const struct survey *survey, uint32_t node, const struct choice *choice)
{
	return d_mod_k_pick(((const struct routers *)survey)->d_mod_k, node, choice->frame->dst,
			    choice->members);
}

static struct balancer *create_balancer(struct routers *routers, uint32_t number,
					const struct scheme *scheme, struct error *error)
{
	const struct topo_node *node = &routers->topo->nodes[number];
	struct balancer_place place = {
		.name = node->name,
		.tier = node->tier,
		.run_seed = routers->seed,
		.survey = &routers->survey,
		.node = number,
		.n_ports = node->n_ports,
		.lags = routers->lags + node->first_port,
	};

	return balancer_create(scheme ? scheme : node->balance, place, error);
}

static void install(struct router *router, struct balancer *balancer)
{
	balancer_destroy(router->balancer);
	router->balancer = balancer;
	router->pick = balancer_picker(balancer);
	router->follows_table =
		router->has_table && scheme_follows_tables(balancer_scheme(balancer));
}

static bool fill(struct routers *routers, const struct routers_config *config, struct error *error)
{
	const struct topo *topo = config->topo;

	routers->nodes = calloc(topo->n_nodes, sizeof(*routers->nodes));
	routers->shunned = calloc(topo->n_ports, sizeof(*routers->shunned));
	routers->members = calloc(topo->n_ports, sizeof(*routers->members));
	routers->intact_members = calloc(topo->n_ports, sizeof(*routers->intact_members));
	routers->lags = lags_find(topo);
	if (!routers->nodes || !routers->shunned || !routers->members || !routers->intact_members ||
	    !routers->lags)
		return error_no_memory(error);
	routers->host_scheme = scheme_create(SCHEME_DEFAULT, error);
	if (!routers->host_scheme)
		return false;
	for (uint32_t i = 0; i < topo->n_nodes; i++) {
		uint32_t first = topo->nodes[i].first_port;

		routers->nodes[i] = (struct router){
			.routes = config->routes,
			.node = i,
			.first_port = first,
			.at_host = topo_is_host(topo, i),
			.has_table = topo->forwarding && !topo_is_host(topo, i),
			.shunned = routers->shunned + first,
			.members = routers->members + first,
			.all = routers,
		};
		if (topo_is_host(topo, i) &&
		    (topo->nodes[i].n_ports > 1 || topo_port_is_direct(topo, first)) &&
		    !routers_set_switch_scheme(routers, i, routers->host_scheme, error))
			return false;
	}
	return routers_set_scheme(routers, config->scheme, error);
}

struct routers *routers_create(const struct routers_config *config, struct error *error)
{
	struct routers *routers = calloc(1, sizeof(*routers));

	if (!routers) {
		error_no_memory(error);
		return NULL;
	}
	routers->survey =
		(struct survey){intact_members, prepare_weights, weigh, prepare_spread, spread};
	routers->topo = config->topo;
	routers->intact = routers->routes = config->routes;
	routers->seed = config->seed;
	routers->turns = config->turns;
	if (fill(routers, config, error))
		return routers;
	routers_destroy(routers);
	return NULL;
}

void routers_destroy(struct routers *routers)
{
	if (!routers)
		return;
	for (uint32_t i = 0; routers->nodes && i < routers->topo->n_nodes; i++)
		balancer_destroy(routers->nodes[i].balancer);
	scheme_destroy(routers->host_scheme);
	free(routers->nodes);
	free(routers->shunned);
	free(routers->members);
	free(routers->intact_members);
	free(routers->lags);
	capacities_destroy(routers->capacities);
	d_mod_k_destroy(routers->d_mod_k);
	free(routers);
}

struct router *routers_at(const struct routers *routers, uint32_t node)
{
	return routers->nodes[node].balancer ? &routers->nodes[node] : NULL;
}

bool routers_set_scheme(struct routers *routers, const struct scheme *scheme, struct error *error)
{
	const struct topo *topo = routers->topo;
	struct balancer **fresh = calloc(topo->n_switches, sizeof(*fresh));
	bool made = fresh || error_no_memory(error);

	for (uint32_t i = 0; made && i < topo->n_switches; i++) {
		fresh[i] = create_balancer(routers, topo->n_hosts + i, scheme, error);
		made = fresh[i];
	}
	for (uint32_t i = 0; fresh && i < topo->n_switches; i++) {
		if (made)
			install(&routers->nodes[topo->n_hosts + i], fresh[i]);
		else
			balancer_destroy(fresh[i]);
	}
	free(fresh);
	return made;
}

bool routers_set_switch_scheme(struct routers *routers, uint32_t node, const struct scheme *scheme,
			       struct error *error)
{
	struct balancer *fresh = create_balancer(routers, node, scheme, error);

	if (fresh)
		install(&routers->nodes[node], fresh);
	return fresh;
}

void routers_set_switch_seed(struct routers *routers, uint32_t node, uint32_t seed)
{
	balancer_set_seed(routers->nodes[node].balancer, seed);
}

uint32_t routers_switch_seed(const struct routers *routers, uint32_t node)
{
	return balancer_seed(routers->nodes[node].balancer);
}

void routers_set_routes(struct routers *routers, const struct routes *routes)
{
	for (uint32_t i = 0; i < routers->topo->n_nodes; i++)
		routers->nodes[i].routes = routes;
	routers->routes = routes;
	if (routers->capacities)
		capacities_set_routes(routers->capacities, routes);
}

const struct routes *routers_routes(const struct routers *routers)
{
	return routers->routes;
}

bool routers_shuns(const struct routers *routers, uint32_t port)
{
	return routers->shunned[port];
}

void routers_shun(struct routers *routers, uint32_t port, bool shunned)
{
	routers->nodes[routers->topo->ports[port].node].n_shunned +=
		shunned - routers->shunned[port];
	routers->shunned[port] = shunned;
}

void routers_expect_entropy(struct routers *routers)
{
	routers->senders_split = true;
}

bool routers_may_split(const struct routers *routers, bool fed_frames)
{
	if (routers->senders_split)
		return true;
	for (uint32_t i = routers->topo->n_hosts; i < routers->topo->n_nodes; i++)
		if (balancer_may_split(routers->nodes[i].balancer, fed_frames))
			return true;
	return false;
}

bool routers_are_reentrant(const struct routers *routers)
{
	for (uint32_t i = routers->topo->n_hosts; i < routers->topo->n_nodes; i++)
		if (!balancer_is_reentrant(routers->nodes[i].balancer))
			return false;
	return true;
}

enum host_spraying routers_host_spraying(const struct routers *routers)
{
	enum host_spraying most = SPRAY_NONE;

	for (uint32_t i = routers->topo->n_hosts; i < routers->topo->n_nodes; i++)
		most = MAX(most, scheme_host_spraying(balancer_scheme(routers->nodes[i].balancer)));
	return most != SPRAY_NONE && topo_has_multiport_hosts(routers->topo) ? most : SPRAY_NONE;
}

bool routers_recycle_entropy(const struct routers *routers)
{
	for (uint32_t i = routers->topo->n_hosts; i < routers->topo->n_nodes; i++)
		if (scheme_recycles_entropy(balancer_scheme(routers->nodes[i].balancer)))
			return true;
	return false;
}

const struct topo *routers_topo(const struct routers *routers)
{
	return routers->topo;
}

const turn_list *routers_turns(const struct routers *routers)
{
	return routers->turns;
}

static struct members without_shunned(const struct router *router, struct members members)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < members.count; i++)
		if (!router->shunned[members.ports[i]])
			router->members[count++] = members.ports[i];
	return (struct members){router->members, count};
}

static inline struct members members_for(const struct router *router, uint32_t dst)
{
	struct members members =
		router->at_host ? routes_at_host(router->routes, router->node, dst, router->members)
				: routes_at_switch(router->routes, router->node, dst);

	return router->n_shunned ? without_shunned(router, members) : members;
}

/* A fault moves only the flows of the ports that it takes, which are dealt to the rest in turn. */
static uint32_t pick_by_turn(const struct router *router, const struct choice *choice,
			     uint32_t turn)
{
	const struct routers *all = router->all;
	struct members present = choice->members;

	if (router->routes == all->intact && !router->n_shunned)
		return turn % present.count;

	struct members intact = routes_at_host(all->intact, router->node, choice->frame->dst,
					       all->intact_members + router->first_port);

	if (!intact.count)
		return turn % present.count;
	for (uint32_t i = 0; i < present.count; i++)
		if (present.ports[i] == intact.ports[turn % intact.count])
			return i;
	return turn / intact.count % present.count;
}

static uint32_t pick_at_host(struct router *router, const struct choice *choice)
{
	const turn_list *turns = router->all->turns;
	uint32_t number = choice->frame->qp - ROCE_FIRST_QP;

	if (choice->frame->flags & FRAME_FED || !turns || number >= turns->count)
		return (router->pick(router->balancer, choice) + choice->turns_taken) %
		       choice->members.count;
	return pick_by_turn(router, choice, turns->items[number] + choice->turns_taken);
}

/* The table's port, or TOPO_NONE if faults have made it useless. One that is no member leads no
 * nearer, so it is taken only while the tables' whole path works, lest frames go in circles. */
static uint32_t pick_from_table(const struct router *router, struct choice *choice)
{
	const struct topo *topo = router->all->topo;
	uint32_t dst = choice->frame->dst, first = topo_tabled_port(topo, router->node, dst);

	if (first == TOPO_NONE)
		return first;
	for (uint32_t i = 0; i < choice->members.count; i++)
		if (router->first_port + choice->members.ports[i] == first)
			return first;
	for (uint32_t node = router->node; node != dst;) {
		uint32_t port = topo_tabled_port(topo, node, dst);

		if (router->all->shunned[port] ||
		    routes_avoid(router->routes, topo->ports[port].link))
			return TOPO_NONE;
		node = topo_far_node(topo, port);
	}
	router->members[0] = (uint16_t)(first - router->first_port);
	choice->members = (struct members){router->members, 1};
	return first;
}

static ALWAYS_INLINE uint32_t pick_member(struct router *router, const struct choice *choice,
					  bool at_host)
{
	struct members members = choice->members;

	if (members.count < 2)
		return members.count ? router->first_port + members.ports[0] : TOPO_NONE;

	uint32_t member =
		at_host ? pick_at_host(router, choice) : router->pick(router->balancer, choice);

	return router->first_port + members.ports[member];
}

static NEVER_INLINE uint32_t pick_anywhere(struct router *router, struct choice *choice)
{
	choice->members = members_for(router, choice->frame->dst);

	uint32_t port = router->follows_table ? pick_from_table(router, choice) : TOPO_NONE;

	return port != TOPO_NONE ? port : pick_member(router, choice, router->at_host);
}

/* Most picks are a switch's, with no port shunned and no table. */
uint32_t router_pick(struct router *router, struct choice *choice)
{
	if (__builtin_expect(router->at_host || router->follows_table || router->n_shunned, 0))
		return pick_anywhere(router, choice);
	choice->members = routes_at_switch(router->routes, router->node, choice->frame->dst);
	return pick_member(router, choice, false);
}

struct members routers_members(struct routers *routers, uint32_t node, uint32_t dst)
{
	return members_for(&routers->nodes[node], dst);
}

const struct scheme *routers_scheme(const struct routers *routers, uint32_t node)
{
	const struct balancer *balancer = routers->nodes[node].balancer;

	return balancer ? balancer_scheme(balancer) : NULL;
}

bool routers_pin(struct routers *routers, const struct frame *frame, uint32_t port)
{
	struct router *router = &routers->nodes[routers->topo->ports[port].node];

	return balancer_pin(router->balancer, frame, (uint16_t)(port - router->first_port));
}

uint32_t routers_pick(struct routers *routers, uint32_t node, struct choice *choice)
{
	return router_pick(&routers->nodes[node], choice);
}

uint32_t routers_hash(const struct routers *routers, uint32_t node, const struct choice *choice)
{
	const struct balancer *balancer = routers->nodes[node].balancer;

	return balancer ? balancer_hash(balancer, choice->frame, choice->in_port) : 0;
}

void router_prefetch(const struct router *router, size_t picks)
{
	if (router->balancer)
		balancer_prefetch(router->balancer, picks);
}

bool router_failed(const struct router *router)
{
	return balancer_failed(router->balancer);
}
