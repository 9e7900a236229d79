#include "fabric/link/deadlock.h"

#include "fabric/link/next_start.h"
#include "fabric/link/port.h"

/* Lanes are numbered across the fabric, port by port. */
struct suspect {
	uint64_t held;	 /* Of the buffer that it sends into, by frames in stuck lanes. */
	uint32_t holder; /* One of those lanes. */
	bool stuck, visited;
};

struct search {
	struct datapath *dp;
	ps_t now;
	uint32_t lanes;
	struct suspect *suspects;
	number_list stuck, let_go;
};

static const struct hop *frames_of(const struct search *search, uint32_t number)
{
	return queue_hops(&search->dp->links.lanes[number].frames, &search->dp->agenda.memory);
}

/* Whether the room that stuck lanes hold is enough to keep it waiting. */
static bool is_held(const struct search *search, uint32_t number)
{
	const struct transmitter tx =
		transmitter_of(search->dp, number / search->lanes, (struct variant){0});
	uint32_t lane = number % search->lanes;

	return flow_controls[tx.kind->controls[lane]].is_held(
		transmitter_lane(&tx, lane), link_cost(tx.kind, frames_of(search, number)->length),
		search->suspects[number].held, search->now - 1);
}

static bool try_letting_go(struct search *search, uint32_t number)
{
	if (!search->suspects[number].stuck || is_held(search, number))
		return true;
	search->suspects[number].stuck = false;
	return array_push(&search->let_go, number);
}

enum tallying {
	TALLY_HOLD,
	TALLY_RELEASE,
	TALLY_NAME,
};

/* Goes through the frames that a lane has queued, each with the lane that sent it here. */
static bool tally_frames(struct search *search, uint32_t number, enum tallying tallying)
{
	const struct links *links = &search->dp->links;

	for (const struct hop *hop = frames_of(search, number); hop->time < search->now; hop++) {
		if (!(hop->flags & (HOP_FEEDBACK | HOP_HELD)))
			continue;

		uint32_t port = links->peers[hop->in_port].port;
		uint32_t sender = port * search->lanes + hop->lane;
		uint64_t cost = link_cost(links->ports[port].kind, hop->length);

		if (tallying == TALLY_NAME)
			search->suspects[sender].holder = number;
		else
			search->suspects[sender].held += tallying == TALLY_HOLD ? cost : -cost;
		if (tallying == TALLY_RELEASE && !try_letting_go(search, sender))
			return false;
	}
	return true;
}

static bool is_waiting(const struct search *search, uint32_t port, uint32_t lane)
{
	const struct transmitter tx = transmitter_of(search->dp, port, (struct variant){0});
	uint32_t length;

	return port_front(search->dp, port, lane, search->now, &length) &&
	       transmitter_opens_at(&tx, lane, length, search->now - 1, search->now - 1) >=
		       search->now;
}

static bool suspect_waiting_lanes(struct search *search)
{
	const struct topo *topo = search->dp->links.topo;

	for (uint32_t port = topo_host_ports(topo); port < topo->n_ports; port++) {
		for (uint32_t lane = 0; lane < search->lanes; lane++) {
			uint32_t number = port * search->lanes + lane;

			if (!is_waiting(search, port, lane))
				continue;
			search->suspects[number].stuck = true;
			if (!array_push(&search->stuck, number) ||
			    !tally_frames(search, number, TALLY_HOLD))
				return false;
		}
	}
	return true;
}

static bool let_go_of_the_rest(struct search *search)
{
	for (size_t i = 0; i < search->stuck.count; i++)
		if (!try_letting_go(search, search->stuck.items[i]))
			return false;
	while (search->let_go.count)
		if (!tally_frames(search, search->let_go.items[--search->let_go.count],
				  TALLY_RELEASE))
			return false;
	return true;
}

/* Every stuck lane has a stuck holder, so following them leads into a cycle. */
static bool trace_cycle(struct search *search, number_list *cycle)
{
	struct suspect *suspects = search->suspects;
	uint32_t at = TOPO_NONE;

	for (size_t i = search->stuck.count; i--;) {
		if (suspects[search->stuck.items[i]].stuck) {
			at = search->stuck.items[i];
			tally_frames(search, at, TALLY_NAME);
		}
	}
	if (at == TOPO_NONE)
		return true;
	for (; !suspects[at].visited; at = suspects[at].holder)
		suspects[at].visited = true;
	for (uint32_t first = at; !cycle->count || at != first; at = suspects[at].holder)
		if (!array_push(cycle, at / search->lanes))
			return false;
	return true;
}

bool deadlock_find(struct datapath *dp, ps_t now, number_list *cycle)
{
	struct search search = {.dp = dp, .now = now, .lanes = dp->links.n_lanes};

	cycle->count = 0;
	search.suspects =
		calloc((size_t)dp->links.topo->n_ports * search.lanes, sizeof(*search.suspects));

	bool ok = search.suspects && suspect_waiting_lanes(&search) &&
		  let_go_of_the_rest(&search) && trace_cycle(&search, cycle);

	free(search.suspects);
	free(search.stuck.items);
	free(search.let_go.items);
	return ok;
}
