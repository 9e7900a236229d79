/*
 * A port as its send loop sees it, at a switch or at a host.
 *
 * The loop has two steps, next_start.h and transmit.h, and both are templates. A caller gives a
 * constant struct variant, and gets a loop that is compiled for that number of lanes, and that
 * leaves out what only some fabrics need.
 */
#pragma once

#include "fabric/link/datapath.h"
#include "fabric/link/flow_control.h"

struct variant {
	uint32_t lanes; /* Or 0 for any number. */
	/* Switches do not decide, bytes take whole picoseconds, and there are no schedules,
	 * cut-through or datelines. A port with several lanes gives no marks. */
	bool plain;
};

/* ROW(name, lanes, plain), from the most particular. A fabric takes the first that fits. */
#define VARIANTS(ROW) \
	ROW(one_plain_lane, 1, true) \
	ROW(two_plain_lanes, 2, true) \
	ROW(one_lane, 1, false) \
	ROW(two_lanes, 2, false) \
	ROW(any, 0, false)

/* Unrolled, so that a variant's few lanes need no loop. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `lane` is a name that it declares. */
#define FOR_EACH_LANE(lane, tx) \
	_Pragma("GCC unroll 2") for (uint32_t lane = 0; lane < (tx)->n_lanes; lane++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The row of VARIANTS that these links take. */
unsigned variant_for(const struct links *links);

/* One port, during a visit. */
struct transmitter {
	struct datapath *dp;
	struct port *port;
	struct lane *lanes;
	const struct link_kind *kind;
	const struct peer *peer;
	struct timeline_cell *cell; /* Of its stage, in the present row. */
	/* When the visit's last frame left that will have arrived by the window's end, or 0. */
	ps_t last_left;
	/* What it adds to a hop's label. With one lane, that includes the lane's. */
	uint64_t label;
	uint32_t number, n_lanes;
	bool plain;
	bool is_pair; /* Its variant has two lanes, and one of them is for ACKs. */
};

static ALWAYS_INLINE struct transmitter transmitter_of(struct datapath *dp, uint32_t number,
						       struct variant variant)
{
	uint32_t n_lanes = variant.lanes ? variant.lanes : dp->links.n_lanes;
	struct port *port = &dp->links.ports[number];
	const struct peer *peer = &dp->links.peers[number];

	if (!n_lanes)
		__builtin_unreachable();
	return (struct transmitter){
		.dp = dp,
		.port = port,
		.lanes = &dp->links.lanes[(size_t)number * n_lanes],
		.kind = port->kind,
		.peer = peer,
		.cell = timeline_stage(&dp->tally.timeline, port->kind->stage),
		.label = peer->port | (n_lanes == 1 ? port->kind->labels[0] : 0),
		.number = number,
		.n_lanes = n_lanes,
		.plain = variant.plain,
		.is_pair = variant.lanes == 2 && dp->links.data_lanes == 1,
	};
}

static ALWAYS_INLINE struct lane_ref transmitter_lane(const struct transmitter *tx, uint32_t lane)
{
	return (struct lane_ref){&tx->dp->links, tx->number, lane};
}

static ALWAYS_INLINE struct pfc_state *transmitter_pfc(const struct transmitter *tx, uint32_t lane)
{
	return &tx->dp->links.pfc[(size_t)tx->number * tx->n_lanes + lane];
}
