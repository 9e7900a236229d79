#include "fabric/core/rounds.h"

#include <stdlib.h>
#include <sys/param.h>

/* A window is this many strides. Both sides must meet at its end, which costs a round. But signals
 * are seen only there, so a large fabric has shorter windows. */
#define MOST_STRIDES 64
#define LEAST_STRIDES 4
#define MOST_PORT_STRIDES (UINT32_C(1) << 21)

/* Breadth first, through all that `first` is joined to. Returns false at a ring of odd length. */
static bool spread_sides(const struct topo *topo, uint32_t first, bool *sides, uint32_t *queue,
			 bool *seen)
{
	size_t count = 0;

	seen[queue[count++] = first] = true;
	sides[first] = topo_is_host(topo, first);
	for (size_t i = 0; i < count; i++) {
		const struct topo_node *node = &topo->nodes[queue[i]];

		for (uint32_t port = 0; port < node->n_ports; port++) {
			uint32_t far = topo_far_node(topo, node->first_port + port);

			if (!seen[far]) {
				seen[queue[count++] = far] = true;
				sides[far] = !sides[queue[i]];
			} else if (sides[far] == sides[queue[i]]) {
				return false;
			}
		}
	}
	return true;
}

bool rounds_choose_sides(const struct topo *topo, bool *sides)
{
	uint32_t *queue = calloc(topo->n_nodes, sizeof(*queue));
	bool *seen = calloc(topo->n_nodes, sizeof(*seen));
	bool made = queue && seen, two_sided = made;

	for (uint32_t i = 0; two_sided && i < topo->n_nodes; i++)
		two_sided = seen[i] || spread_sides(topo, i, sides, queue, seen);
	for (uint32_t i = 0; !two_sided && i < topo->n_nodes; i++)
		sides[i] = topo_is_host(topo, i);
	free(queue);
	free(seen);
	return made;
}

/* The least time in which what a side does can come back to it. */
static ps_t round_trip(const struct lookahead *lookahead, unsigned side)
{
	return ps_min(lookahead->from_to[side][side],
		      lookahead->from_to[0][1] + lookahead->from_to[1][0]);
}

ps_t rounds_stride(const struct lookahead *lookahead)
{
	return ps_min(round_trip(lookahead, 0), round_trip(lookahead, 1));
}

ps_t rounds_window(const struct lookahead *lookahead, const struct topo *topo)
{
	ps_t strides = MIN(MAX(MOST_PORT_STRIDES / topo->n_ports, LEAST_STRIDES), MOST_STRIDES);

	return ps_min(strides * rounds_stride(lookahead), LONGEST_WINDOW);
}

/* The first time at which something that has yet to happen could reach the side. */
static ps_t safe_end(const struct lookahead *lookahead, const ps_t next[SIDES], unsigned side,
		     ps_t window_end)
{
	ps_t own = ps_min(next[side], window_end), other = ps_min(next[!side], window_end);

	return ps_min(window_end, ps_min(own + round_trip(lookahead, side),
					 other + lookahead->from_to[!side][side]));
}

struct round rounds_next(const struct lookahead *lookahead, const ps_t next[SIDES], ps_t window_end)
{
	unsigned behind = next[1] < next[0];
	struct round round = {
		.starts = {next[0], next[1]},
		.ends = {safe_end(lookahead, next, 0, window_end),
			 safe_end(lookahead, next, 1, window_end)},
		.window_end = window_end,
	};

	/* The side that is ahead waits for a longer turn, unless it can finish the window. */
	if (round.ends[!behind] < window_end)
		round.ends[!behind] = 0;
	return round;
}
