#include "fabric/link/port_counters.h"

#include "fabric/link/port.h"
#include "fabric/link/scheduler.h"

struct link_counters port_counters_read(struct datapath *dp, uint32_t number, ps_t elapsed,
					ps_t end)
{
	const struct port *port = &dp->links.ports[number];

	port_join_before(dp, number, end);
	if (end && port->kind->pause_delay)
		port_read_feedback(dp, number, end - 1);

	struct link_counters link = {
		.packets = port->packets,
		.bytes = port->bytes,
		.flows = dp->links.extras[number].flows,
		.peak_queue_bytes = port->peak_queue_bytes,
		.counts = dp->links.counts[number],
		.busy = port->busy,
		.stalled =
			port->stalled + elapsed - ps_min(elapsed, port_waiting_since(dp, number)),
	};

	if (dp->links.shares)
		link.starved = scheduler_starved(&dp->links, number, &link.starved_vc);
	/* The far end is where a frame is found to be lost. */
	link.lost = port->kind->faults ? dp->links.counts[dp->links.peers[number].port].lost : 0;
	return link;
}

void port_counters_reset(struct datapath *dp, uint32_t number, const struct link_counters *counted,
			 ps_t now)
{
	struct port *port = &dp->links.ports[number];
	const struct link_faults *far = dp->links.ports[dp->links.peers[number].port].kind->faults;
	bool sending = port->idle_at > ps_max(now, far ? far->broken_until : 0);

	port->packets -= counted->packets;
	port->bytes -= counted->bytes;
	port->busy = sending ? port->idle_at - now : 0;
	port->stalled = 0;
	port->peak_queue_bytes = port->queued_bytes;
	dp->links.extras[number].flows -= (uint32_t)counted->flows;
	dp->links.counts[number] = (struct link_counts){0};
	if (dp->links.shares)
		scheduler_reset(&dp->links, number);
	timeline_queue(&dp->tally.timeline, now, (int64_t)port->queued_bytes);
	if (sending)
		timeline_send(&dp->tally.timeline, port->kind->stage, now, port->idle_at, 0);
	port->idle_at = ps_max(port->idle_at, now);
}
