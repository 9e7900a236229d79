#include "fabric/node/nic.h"

#include "fabric/link/transmit.h"
#include "fabric/node/departure.h"
#include "fabric/node/line.h"
#include "fabric/node/path.h"
#include "fabric/transport/receiver.h"

/* What came of a flow's turn. */
struct turn {
	struct frame *frame; /* NULL if memory ran out. */
	ps_t ready_at;
	uint64_t path;
	uint32_t next_length; /* Of the flow's next frame, or 0 if it leaves the line. */
};

static ALWAYS_INLINE struct turn take_fed(const struct shard *shard, struct flow *stream)
{
	struct frame *frame = stream->first_frame;

	stream->first_frame = frame->next;
	stream->stream_bytes -= frame->length;
	return (struct turn){frame, frame_detail(frame)->ready_at - frame->held,
			     path_of_fed(shard->network, stream->port, frame),
			     frame->next ? frame->next->length : 0};
}

static ALWAYS_INLINE struct turn take_reliable(struct shard *shard, struct connection *connection,
					       struct frame *frame, ps_t now)
{
	struct sending sending = sender_take(&shard->transport, connection, frame, now);
	struct turn turn = {frame, sending.ready_at, connection->flow.path, sending.next_length};
	ps_t paced_to = connection->sender.allowance.next_send;

	flows_hold(shard, connection);
	line_arm_timer(shard, connection);
	if (!sending.next_length) {
		line_leave(shard, connection);
	} else if (paced_to > now) {
		line_schedule(shard, &connection->flow, paced_to);
		turn.next_length = 0;
	}
	return turn;
}

static ALWAYS_INLINE struct turn take_generated(struct shard *shard, struct flow *flow, ps_t now)
{
	struct turn turn = {flows_get_frame(shard, flow->frame_flags), .path = flow->path};

	if (!turn.frame)
		return turn;
	flow_check_count(flow);
	if (flow->kind == FLOW_RELIABLE)
		return take_reliable(shard, flow_connection(flow), turn.frame, now);
	turn.ready_at = flow_take(flow, shard->transport.payload, turn.frame);
	if (flow->kind == FLOW_BARE)
		shard->network->bare_waiting[flow->src]--;
	if (flow->first_message)
		turn.next_length = flow_next_length(flow, shard->transport.payload);
	return turn;
}

/* The first flow of a line makes the frame that starts `now`. Returns false if memory runs out. */
static ALWAYS_INLINE bool take_from_line(struct shard *shard, struct flow_line *line, ps_t now,
					 struct hop *hop)
{
	struct flow *flow = line->head;
	struct turn turn = flow->kind == FLOW_STREAM ? take_fed(shard, flow)
						     : take_generated(shard, flow, now);
	struct frame *frame = turn.frame;

	if (!frame)
		return false;
	if (__builtin_expect(shard->network->rerouted, 0) &&
	    path_spraying(shard->network, flow) != SPRAY_NONE && flow->kind != FLOW_STREAM) {
		flow->turns_taken++;
		if (turn.next_length)
			line_schedule(shard, flow, now);
		turn.next_length = 0;
	}
	line->length = turn.next_length;
	if (flow->next || !turn.next_length) {
		line->head = flow->next;
		if (turn.next_length)
			line_append(line, flow);
		line_settle(shard, line);
	}
	frame->sent_at = now;
	shard->dp.tally.frames.sent++;
	if (!(frame->flags & (FRAME_WARMUP | FRAME_RESENT)))
		histogram_add(shard->dp.tally.host_wait, now - turn.ready_at);
	uint8_t flags = datapath_first_flag(&shard->dp, frame) |
			(shard->dp.links.marks && frame_is_ect(frame) ? HOP_ECT : 0);

	*hop = (struct hop){.label = hop_label(0, frame->length, 0, flags),
			    .path = shard->network->paths_known ? turn.path : 0,
			    .frame = frame};
	return true;
}

/* A host knows no better than to go on sending into a link that is down, at the link's rate. */
static NEVER_INLINE void send_into_down_link(struct shard *shard, uint32_t number,
					     struct start start, struct hop hop, bool dequeued)
{
	port_send_nowhere(&shard->dp, number, start.time - start.waited, start.time, hop.length);
	if (dequeued)
		timeline_queue(&shard->dp.tally.timeline, start.time, -(int64_t)hop.length);
	departure_drop(shard, hop.frame,
		       shard_link(shard, number)->faults->shunned ? DROP_NO_ROUTE : DROP_LINK_DOWN,
		       number, start.time);
}

static ALWAYS_INLINE ps_t send_before(struct shard *shard, uint32_t number, ps_t bound,
				      struct variant variant)
{
	struct datapath *dp = &shard->dp;

	if (dp->links.ports[number].idle_at >= bound)
		return dp->links.ports[number].idle_at;

	struct transmitter tx = transmitter_of(dp, number, variant);
	const struct event_heap *events = &dp->agenda.nodes[dp->node].events;
	uint32_t data_lanes = tx.n_lanes == 1 ? 1 : dp->links.data_lanes;
	struct front fronts[MOST_LANES];
	struct start start;
	struct hop hop;
	uint64_t sent = 0;

	fronts[0] = front_of_lane(tx.lanes, true, &dp->agenda.memory);
	for (uint32_t i = 1; i < tx.n_lanes; i++)
		fronts[i] = front_of_lane(&tx.lanes[i], i < data_lanes, &dp->agenda.memory);
	for (;;) {
		bound = ps_min(bound, events->first);
		if (!transmitter_next(&tx, fronts, bound, false, &start))
			break;

		bool dequeued = start.lane >= data_lanes;

		if (dequeued)
			hop = transmitter_take_ack(&tx, start);
		else if (!take_from_line(shard, &tx.lanes[start.lane].line, start.time, &hop))
			break;
		if (!tx.plain && tx.kind->down) {
			send_into_down_link(shard, number, start, hop, dequeued);
		} else {
			transmitter_send(&tx, start, &hop, dequeued, false);
			sent++;
		}
		fronts[start.lane] =
			front_of_lane(&tx.lanes[start.lane], !dequeued, &dp->agenda.memory);
	}
	if (sent)
		transmitter_sent(&tx, sent, bound);
	return transmitter_next_visit(&tx, start, sent, bound);
}

#define DEFINE_LOOP(name, lanes, plain) \
	static ps_t send_##name(struct shard *shard, uint32_t port, ps_t bound) \
	{ \
		return send_before(shard, port, bound, (struct variant){lanes, plain}); \
	}
#define LOOP_ROW(name, lanes, plain) send_##name,

VARIANTS(DEFINE_LOOP)

nic_send_fn *nic_send_for(const struct links *links)
{
	static nic_send_fn *const loops[] = {VARIANTS(LOOP_ROW)};

	return loops[variant_for(links)];
}

void nic_send_control(struct shard *shard, const struct frame *data, enum roce_kind kind, ps_t now)
{
	struct datapath *dp = &shard->dp;
	struct connection *connection = data->owner;
	struct return_route *route = &connection->return_route;
	struct frame *control = flows_get_frame(shard, data->flags);

	if (!control)
		return;
	receiver_make_control(&shard->transport, connection, data, kind, control);
	if (!route->known || !shard->network->paths_known) {
		bool follows = connection->flow.sprays || shard->transport.recycles_entropy;

		route->port = follows ? path_return_port(shard->network, dp->node, control)
				      : path_first_port(shard->network, dp->node, control);
		route->path = path_find(shard->network, route->port, control);
		route->known = !follows;
	}
	flows_hold(shard, connection);
	dp->tally.frames.sent++;
	queue_insert_hop(&links_lane(&dp->links, route->port, dp->links.data_lanes)->frames,
			 &(struct hop){now, .length = control->length, .path = route->path,
				       .frame = control},
			 &dp->agenda.memory);
}
