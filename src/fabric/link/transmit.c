#include "fabric/link/transmit.h"

#include "fabric/transport/flow.h"

#define VARIANT_ROW(name, lanes, plain) {lanes, plain},

unsigned variant_for(const struct links *links)
{
	static const struct variant variants[] = {VARIANTS(VARIANT_ROW)};
	bool plain = !links->switches_decide && !links->joined_bytes && !links->cuts_through &&
		     !links->layer_bits && !links->shares && links->whole_byte_times;
	unsigned row = 0;

	while ((variants[row].lanes && variants[row].lanes != links->n_lanes) ||
	       (variants[row].plain && !plain))
		row++;
	return row;
}

NEVER_INLINE bool transmitter_note_flow(struct datapath *dp, uint32_t port,
					const struct frame *frame, ps_t start)
{
	bool first = !dp->flow_paths;

	if (dp->flow_paths &&
	    (!flow_paths_add(dp->flow_paths, dp->node, port - dp->agenda.nodes[dp->node].first_port,
			     frame, &first) ||
	     (first && dp->logs_first_uses &&
	      !flow_paths_log(dp->flow_paths, dp->agenda.shard, port, frame, dp->epoch + start))))
		dp->tally.failed = true;
	if (first) {
		dp->links.extras[port].flows++;
		flow_count_down(frame);
	}
	return first;
}

NEVER_INLINE void transmitter_note_transit(struct datapath *dp, uint32_t number, ps_t waited_from,
					   ps_t start, uint32_t length, bool first)
{
	const struct port *port = &dp->links.ports[number];

	tally_note_transit(&dp->tally,
			   (struct in_transit){waited_from, start, port->idle_at,
					       port->idle_at + port->kind->latency, number,
					       (uint16_t)length, first},
			   dp->round_start);
}

static uint64_t bytes_queued(const struct links *links, uint32_t port, uint32_t lane)
{
	uint64_t bytes = links->ports[port].queued_bytes;

	if (lane)
		return links->joined_bytes[lane_index(links, port, lane)];
	for (uint32_t other = 1; other < links->n_lanes; other++)
		bytes -= links->joined_bytes[lane_index(links, port, other)];
	return bytes;
}

NEVER_INLINE bool transmitter_draws_mark(struct datapath *dp, uint32_t port, uint32_t lane,
					 ps_t end)
{
	const struct links *links = &dp->links;
	const struct marking_levels *levels =
		&links->ports[port].kind->marking[links->marking_of_lane[lane]];
	uint64_t queue = bytes_queued(links, port, lane);
	bool marks = queue > levels->kmin_bytes &&
		     marking_draws_mark(
			     queue, levels->kmin_bytes, levels->kmax_bytes, levels->pmax,
			     random_draw(links->seed, RANDOM_MARK, links->peers[port].port, end));

	if (marks)
		links->counts[port].marks++;
	return marks;
}
