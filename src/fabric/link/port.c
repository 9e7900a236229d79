#include "fabric/link/port.h"

#include "fabric/link/transmit.h"

/* A frame that is sent on takes up its room until its last bit has left. */
static ALWAYS_INLINE void free_room(const struct transmitter *tx, uint32_t out_lane,
				    const struct hop *hop, ps_t end)
{
	struct datapath *dp = tx->dp;
	uint32_t lane = tx->n_lanes == 1 ? 0 : hop->lane;

	if (hop->flags & HOP_FEEDBACK) {
		datapath_feed_back(dp, hop->in_port, lane, tx->n_lanes,
				   (struct feedback){end, FREED_BEFORE_ARRIVAL, hop->length});
	} else if (!tx->plain &&
		   (hop->flags & HOP_HELD || tx->kind->pooled_queues >> out_lane & 1)) {
		uint32_t account = hop->flags & HOP_HELD ? hop->in_port * tx->n_lanes + lane
							 : tx->number * tx->n_lanes + out_lane;

		queue_push_feedback(dp->frees, (struct feedback){end, account, hop->length},
				    &dp->agenda.memory);
	}
}

static ALWAYS_INLINE void count_joined(const struct transmitter *tx, uint32_t lane, uint64_t bytes)
{
	if (!tx->plain && tx->n_lanes > 1 && lane && bytes && tx->dp->links.joined_bytes)
		tx->dp->links.joined_bytes[(size_t)tx->number * tx->n_lanes + lane] += bytes;
}

/* As transmitter_join(), and for the lane's own count too. */
static ALWAYS_INLINE const struct hop *join(const struct transmitter *tx, uint32_t lane,
					    const struct hop *hop, ps_t now)
{
	uint64_t before = tx->port->queued_bytes;

	hop = transmitter_join(tx, hop, now);
	count_joined(tx, lane, tx->port->queued_bytes - before);
	return hop;
}

static ALWAYS_INLINE void dequeue(const struct transmitter *tx, uint32_t lane, uint32_t length)
{
	tx->port->queued_bytes -= length;
	count_joined(tx, lane, -(uint64_t)length);
}

/* A lane's queue during a visit: its front, and the first of its frames that has not joined. */
struct cursor {
	const struct hop *front, *coming;
};

/* Returns when the port is next to be visited. */
static ALWAYS_INLINE ps_t send_before(struct datapath *dp, uint32_t number, ps_t bound,
				      struct variant variant)
{
	if (dp->links.ports[number].idle_at >= bound)
		return dp->links.ports[number].idle_at;

	struct transmitter tx = transmitter_of(dp, number, variant);
	struct cursor cursors[MOST_LANES];
	struct front fronts[MOST_LANES];
	struct start start;
	uint64_t sent = 0;

	FOR_EACH_LANE(i, &tx) {
		const struct hop *front = queue_hops(&tx.lanes[i].frames, &dp->agenda.memory);

		cursors[i] = (struct cursor){front, front + tx.lanes[i].n_joined};
		fronts[i] = front_of_hop(front);
	}
	for (; transmitter_next(&tx, fronts, bound, true, &start); sent++) {
		FOR_EACH_LANE(i, &tx)
			cursors[i].coming = join(&tx, i, cursors[i].coming, start.time);
		transmitter_note_peak(&tx);

		const struct hop *hop = cursors[start.lane].front++;

		dequeue(&tx, start.lane, hop->length);
		if (!tx.plain && dp->links.switches_decide)
			port_count_backlog(&dp->links, number, start.lane, hop->length, -1);
		free_room(&tx, start.lane, hop, transmitter_send(&tx, start, hop, true, true));
		fronts[start.lane] = front_of_hop(hop + 1);
	}
	if (sent) {
		FOR_EACH_LANE(i, &tx) {
			struct lane *lane = &tx.lanes[i];

			if (tx.n_lanes > 1 && queue_is_empty(&lane->frames))
				continue;
			lane->n_joined = (uint32_t)(cursors[i].coming - cursors[i].front);
			queue_remove_hops(&lane->frames, cursors[i].front);
			if (dp->outgrows_cache)
				queue_trim(&lane->frames, sizeof(struct hop), &dp->agenda.memory);
		}
		transmitter_sent(&tx, sent, bound);
	}
	return transmitter_next_visit(&tx, start, sent, bound);
}

/* Starts to fetch the frames at the front of a queue: about as many as a round sends. */
static ALWAYS_INLINE void prefetch_frames(const struct queue *queue)
{
	const struct hop *hops = queue_begin(queue);

	for (uint32_t i = 0; i < MIN(queue_count(queue, sizeof(*hops)), 7); i++)
		memory_prefetch(hops[i].frame);
}

/* Starts to fetch the ports that are to send soon, and the queues of those that are sooner still.
 */
static ALWAYS_INLINE void prefetch_ports(struct datapath *dp, struct variant variant)
{
	if (dp->senders_ahead + PORTS_AHEAD / 2 >= dp->senders_end)
		return;

	const struct links *links = &dp->links;
	size_t n_lanes = variant.lanes ? variant.lanes : links->n_lanes;
	size_t far = dp->senders_ahead[PORTS_AHEAD], near = dp->senders_ahead[PORTS_AHEAD / 2];

	dp->senders_ahead++;
	memory_prefetch(&links->ports[far]);
	memory_prefetch(&links->peers[far]);
	for (size_t i = 0; i < n_lanes; i++) {
		const struct lane *lane = &links->lanes[near * n_lanes + i];

		memory_prefetch(&links->lanes[far * n_lanes + i]);
		queue_prefetch(&lane->frames, QUEUE_ROUND_LINES);
		queue_prefetch_part(&lane->frames, lane->n_joined * sizeof(struct hop),
				    QUEUE_ROUND_LINES - 1);
		queue_prefetch(&lane->feedback, 1);
	}
	if (!variant.plain && links->switches_decide) {
		size_t next = dp->senders_ahead[0];

		memory_prefetch(&dp->agenda.nodes[links->peers[near].node]);
		queue_prefetch_tail(&dp->agenda.nodes[links->peers[next].node].inbox);
		prefetch_frames(&links->lanes[next * n_lanes].frames);
	}
	if (links->has_pfc) {
		memory_prefetch(&links->pfc[far * n_lanes]);
		queue_prefetch(&links->pfc[near * n_lanes].arrivals, 1);
	}
}

static ALWAYS_INLINE ps_t run_all(struct datapath *dp, const struct node *node, ps_t bound,
				  struct variant variant)
{
	uint32_t end = node->first_port + node->n_ports;
	ps_t next = PS_NEVER;

	for (uint32_t first = node->first_port; first < end; first += 64) {
		for (uint64_t busy = datapath_busy_from(dp, first, end); busy; busy &= busy - 1) {
			prefetch_ports(dp, variant);

			uint32_t port = first + (uint32_t)__builtin_ctzll(busy);
			ps_t wake = send_before(dp, port, bound, variant);

			dp->busy[port] = wake != PS_NEVER;
			next = ps_min(next, wake);
		}
	}
	return next;
}

#define DEFINE_LOOPS(name, lanes, plain) \
	static void catch_up_##name(struct datapath *dp, uint32_t port, ps_t bound) \
	{ \
		send_before(dp, port, bound, (struct variant){lanes, plain}); \
	} \
	static ps_t run_all_##name(struct datapath *dp, const struct node *node, ps_t bound) \
	{ \
		return run_all(dp, node, bound, (struct variant){lanes, plain}); \
	}
#define OPS_ROW(name, lanes, plain) {catch_up_##name, run_all_##name},

VARIANTS(DEFINE_LOOPS)

const struct port_ops *port_ops_for(const struct links *links)
{
	static const struct port_ops ops[] = {VARIANTS(OPS_ROW)};

	return &ops[variant_for(links)];
}

static bool is_line(const struct datapath *dp, uint32_t number, uint32_t lane)
{
	return dp->links.ports[number].kind->at_host && lane < dp->links.data_lanes;
}

/* join() will not do here: it books to the timeline's present row, which holds only during a round.
 */
void port_join_before(struct datapath *dp, uint32_t number, ps_t now)
{
	const struct transmitter tx = transmitter_of(dp, number, (struct variant){0});

	for (uint32_t i = 0; i < tx.n_lanes; i++) {
		if (is_line(dp, number, i))
			continue;

		struct lane *lane = &tx.lanes[i];
		const struct hop *front = queue_hops(&lane->frames, &dp->agenda.memory);

		for (; front[lane->n_joined].time < now; lane->n_joined++) {
			const struct hop *hop = &front[lane->n_joined];

			tx.port->queued_bytes += hop->length;
			count_joined(&tx, i, hop->length);
			timeline_queue(&dp->tally.timeline, hop->time, hop->length);
		}
	}
	transmitter_note_peak(&tx);
}

static struct front front_of(struct datapath *dp, uint32_t number, uint32_t lane)
{
	return front_of_lane(links_lane(&dp->links, number, lane), is_line(dp, number, lane),
			     &dp->agenda.memory);
}

bool port_front(struct datapath *dp, uint32_t number, uint32_t lane, ps_t now, uint32_t *length)
{
	struct front front = front_of(dp, number, lane);

	*length = front.length;
	return front.time < now;
}

ps_t port_waiting_since(struct datapath *dp, uint32_t number)
{
	ps_t first = PS_NEVER;

	for (uint32_t lane = 0; lane < dp->links.n_lanes; lane++)
		first = ps_min(first, front_of(dp, number, lane).time);
	return ps_max(first, dp->links.ports[number].idle_at);
}

void port_read_feedback(struct datapath *dp, uint32_t number, ps_t now)
{
	for (uint32_t lane = 0; lane < dp->links.n_lanes; lane++)
		flow_control_catch_up((struct lane_ref){&dp->links, number, lane}, now);
}

/* Counts a wait that ends without a frame's going onto the link. */
static void count_wait(struct datapath *dp, uint32_t number, ps_t from, ps_t until)
{
	if (from >= until)
		return;
	dp->links.ports[number].stalled += until - from;
	tally_note_transit(&dp->tally,
			   (struct in_transit){.waited_from = from, .start = until, .port = number},
			   dp->round_start);
}

void port_end_wait(struct datapath *dp, uint32_t number, ps_t now)
{
	struct port *port = &dp->links.ports[number];

	if (port->idle_at >= now)
		return;
	count_wait(dp, number, port_waiting_since(dp, number), now);
	port->idle_at = now;
}

void port_forget_times(struct datapath *dp, uint32_t number, ps_t end)
{
	struct port *port = &dp->links.ports[number];

	port->idle_at = 0;
	for (uint32_t lane = 0; lane < dp->links.n_lanes; lane++)
		flow_control_forget_times((struct lane_ref){&dp->links, number, lane}, end);
	if (port->kind->faults && !port->kind->down)
		port->kind->faults->broken_until = 0;
}

void port_recall(struct datapath *dp, uint32_t number, uint32_t lane, struct queue *inbox)
{
	struct lane *from = links_lane(&dp->links, number, lane);
	const struct hop *hops = queue_begin(&from->frames);

	for (uint32_t i = 0; i < queue_count(&from->frames, sizeof(*hops)); i++) {
		if (i < from->n_joined)
			port_count_backlog(&dp->links, number, lane, hops[i].length, 1);
		else
			queue_push_hop(inbox, &hops[i], &dp->agenda.memory);
	}
	queue_keep_front(&from->frames, from->n_joined, sizeof(*hops));
}

void port_send_nowhere(struct datapath *dp, uint32_t number, ps_t waited_from, ps_t start,
		       uint32_t length)
{
	struct port *port = &dp->links.ports[number];

	count_wait(dp, number, waited_from, start);
	port->idle_at = start + link_wire_time(port->kind, length);
}

uint64_t port_load(struct datapath *dp, uint32_t number, ps_t now)
{
	const struct transmitter tx = transmitter_of(dp, number, (struct variant){0});
	uint64_t load = 0;

	for (uint32_t i = 0; i < tx.n_lanes; i++) {
		load += dp->links.backlogs[lane_index(&dp->links, number, i)].cost;
		if (tx.kind->controls[i] != CONTROL_CREDIT)
			continue;
		if (queue_feedback(&tx.lanes[i].feedback, &dp->agenda.memory)->time <
		    flow_control_heard_before(tx.kind, now)) {
			port_end_wait(dp, number, now);
			flow_control_catch_up(transmitter_lane(&tx, i), now);
		}
		load += tx.kind->buffer_bytes - (uint64_t)tx.lanes[i].credit;
	}
	return load;
}

struct hop port_discard(struct datapath *dp, uint32_t number, uint32_t lane, ps_t now)
{
	const struct transmitter tx = transmitter_of(dp, number, (struct variant){0});
	struct lane *from = &tx.lanes[lane];
	struct hop hop = *queue_hops(&from->frames, &dp->agenda.memory);

	queue_remove(&from->frames, 1, sizeof(hop));
	from->n_joined--;
	dequeue(&tx, lane, hop.length);
	timeline_queue(&dp->tally.timeline, now, -(int64_t)hop.length);
	port_count_backlog(&dp->links, number, lane, hop.length, -1);
	return hop;
}
