#include "fabric/transport/sender.h"

#include "fabric/core/event.h"
#include "fabric/transport/scoreboard.h"
#include "fabric/transport/send_log.h"
#include "fabric/transport/timer.h"

/* Under trimming a frame can wait a round trip in each of the four queues that a path has to
 * itself, and only a fault loses it without word. */
#define TRIMMING_SLACK 4

/* Headers go first at a port, so enough senders that retry at once would leave no time for data. A
 * sender pauses once its first frame has been trimmed this often, and for twice as long after each
 * half as many more. */
#define TRIMS_TO_PAUSE 64
#define MOST_PAUSE_DOUBLINGS 10

static struct congestion congestion_of(struct connection *connection)
{
	return (struct congestion){connection->transport->cc_settings, connection->congestion,
				   &connection->sender.allowance};
}

static ALWAYS_INLINE void tell_control(struct connection *connection,
				       struct congestion_signal signal)
{
	if (!connection->transport->cc)
		return;
	signal.in_flight = scoreboard_in_flight(&connection->sender.board);
	signal.backlog = scoreboard_backlog(&connection->sender.board);
	connection->transport->cc->signal(congestion_of(connection), &signal);
}

void sender_open(const struct transport_context *context, struct connection *connection,
		 const struct congestion_path *path)
{
	const struct transport *transport = connection->transport;
	struct sender *sender = &connection->sender;

	sender->messages_to_come = connection->flow.messages_left;
	sender->timer.deadline = PS_NEVER;
	sender->allowance.window_bytes = UINT64_MAX;
	if (context->may_lose &&
	    (transport_is_uet(transport) ||
	     (transport->recovery == RECOVERY_SELECTIVE && context->paths_vary)))
		sender->log.least_slack = path->round_trip * (path->trims ? TRIMMING_SLACK : 1);
	if (transport->cc)
		transport->cc->start(congestion_of(connection), path);
}

void sender_close(struct transport_context *context, struct connection *connection)
{
	sequence_set_trim(&connection->sender.board.held, context->memory, UINT64_MAX);
	sequence_set_trim(&connection->sender.board.lost, context->memory, UINT64_MAX);
	send_log_clear(&connection->sender.log, context->memory);
}

/* A grant may be lost too. */
static bool awaits_grant(const struct sender *sender)
{
	return sender->allowance.awaits_grant && sender->board.next < sender->board.frames;
}

void sender_add(struct transport_context *context, struct connection *connection,
		struct message *message, ps_t now)
{
	struct sender *sender = &connection->sender;

	scoreboard_add(connection, message);
	sender->messages_to_come--;
	tell_control(connection, (struct congestion_signal){SIGNAL_BACKLOG, .now = now});
	if (awaits_grant(sender) && sender->timer.deadline == PS_NEVER && !sender->gave_up)
		timer_start(context, connection, now);
}

static ALWAYS_INLINE struct segment next_segment(const struct transport_context *context,
						 struct connection *connection)
{
	const struct transport *transport = connection->transport;
	struct sender *sender = &connection->sender;
	struct scoreboard *board = &sender->board;
	uint64_t window = MIN(transport->window_bytes, sender->allowance.window_bytes);
	uint64_t in_flight = scoreboard_in_flight(board);

	if (sender->gave_up || sender->allowance.awaits_grant)
		return (struct segment){0};
	if (board->n_lost) {
		struct segment lost = scoreboard_find(
			connection, sequence_set_first(&board->lost, context->memory),
			context->payload);

		if (!transport_is_uet(transport) || !in_flight ||
		    in_flight + segment_bytes(connection, lost) <= window)
			return lost;
	}
	if (board->next == board->frames)
		return (struct segment){0};

	struct segment next = scoreboard_find(connection, board->next, context->payload);

	/* A window smaller than a frame still lets one through. So does a window that has shrunk
	 * since the last frame, or the receiver would never be asked for the ACK that opens it. */
	if ((board->n_lost || in_flight + segment_bytes(connection, next) > window) &&
	    board->next > board->acked && sender->ack_is_due)
		next.message = NULL;
	return next;
}

static inline bool wants_probe(const struct sender *sender)
{
	return sender->probe_due || (sender->allowance.must_request && !sender->gave_up);
}

uint32_t sender_next_length(const struct transport_context *context, struct connection *connection)
{
	if (wants_probe(&connection->sender))
		return transport_is_uet(connection->transport) ? UET_CONTROL_LENGTH
							       : ROCE_PROBE_LENGTH;

	struct segment next = next_segment(context, connection);

	return next.message ? transport_frame_length(connection->transport, next.payload) : 0;
}

static uint16_t pick_sport(const struct transport_context *context, struct connection *connection,
			   uint16_t own)
{
	const struct flow *flow = &connection->flow;
	enum entropy_choice choice =
		context->recycles_entropy ? ENTROPY_REPS : connection->transport->entropy;

	return entropy_pick(choice, &connection->sender.entropy, &connection->entropy_set, own,
			    context->seed, job_subject(flow->job, flow->index));
}

static void report_path(const struct transport_context *context, struct connection *connection,
			uint16_t sport, enum path_news news)
{
	enum entropy_choice choice =
		context->recycles_entropy ? ENTROPY_REPS : connection->transport->entropy;

	if (choice != ENTROPY_NONE)
		entropy_report(choice, &connection->sender.entropy, &connection->entropy_set, sport,
			       news);
}

/* The bit of `travelled` for a frame's source port, or 0 if the port does not stand for a path. */
static inline uint64_t path_bit(const struct transport_context *context,
				const struct connection *connection, const struct frame *frame)
{
	bool in_set = frame->flags & FRAME_UET && connection->transport->entropy != ENTROPY_REPS;

	return (uint64_t)(in_set && context->ports_fix_paths && !connection->flow.sprays)
	       << roce_sport(frame) % ENTROPY_VALUES;
}

/* Whether an earlier frame has arrived by the path that this one will take. */
static inline bool follows_another(const struct transport_context *context,
				   const struct connection *connection, const struct frame *frame)
{
	if (frame->flags & FRAME_UET)
		return connection->travelled & path_bit(context, connection, frame);
	return context->ports_fix_paths && connection->sender.board.acked;
}

static struct sending take_probe(struct transport_context *context, struct connection *connection,
				 struct frame *frame, ps_t now)
{
	struct sender *sender = &connection->sender;

	if (!sender->probing) {
		sender->probing = true;
		sender->first_probe = sender->probes;
		sender->probed_to = sender->board.next;
	}
	sender->probe_due = false;
	frame_describe(frame, ROCE_PROBE);
	frame->sequence = (uint32_t)sender->board.acked - 1;
	frame->cause = sender->probes++;
	frame->flags |= FRAME_RESENT | FRAME_ACK_REQUEST;
	context->counters.probes++;
	tell_control(connection,
		     (struct congestion_signal){SIGNAL_SENT, now, .length = frame->length});
	return (struct sending){now, sender_next_length(context, connection)};
}

static struct sending take_data(struct transport_context *context, struct connection *connection,
				struct frame *frame, ps_t now)
{
	const struct transport *transport = connection->transport;
	struct sender *sender = &connection->sender;
	struct segment segment = next_segment(context, connection);

	assert(segment.message);

	bool last = segment.before + segment.payload == segment.message->bytes;
	bool resent = segment.sequence < sender->board.sent;
	bool in_order = segment.sequence == sender->board.next;
	bool ack_req = last;

	roce_describe_send(frame, segment.payload, !segment.before, last);
	frame->sequence = frame->cause = (uint32_t)segment.sequence;
	if (transport_is_uet(transport)) {
		uet_describe_write(frame, transport_frame_length(transport, segment.payload),
				   (struct uet_write){segment.message->bytes, segment.before,
						      (uint32_t)segment.message->first_frame,
						      (uint32_t)sender->board.acked});
		ack_req |= resent;
	}
	scoreboard_send(connection, segment);
	if (send_log_is_kept(&sender->log))
		send_log_add(&sender->log, frame, now, context->memory);
	tell_control(connection,
		     (struct congestion_signal){SIGNAL_SENT, now, frame->length,
						.bytes = segment_bytes(connection, segment)});
	sender->ack_is_due |= in_order;

	uint32_t next_length = sender_next_length(context, connection);

	ack_req |= !next_length;
	if (in_order)
		sender->ack_is_due = ack_req || transport->ack_every == 1;
	frame->flags |= (resent ? FRAME_RESENT : 0) | (ack_req ? FRAME_ACK_REQUEST : 0);
	connection->flow.frame_flags &= ~FRAME_FIRST;
	sender->timer.has_resent |= resent;
	context->counters.retransmitted += resent;
	return (struct sending){segment.message->ready_at, next_length};
}

struct sending sender_take(struct transport_context *context, struct connection *connection,
			   struct frame *frame, ps_t now)
{
	struct sender *sender = &connection->sender;

	flow_address(&connection->flow, frame);
	frame->owner = connection;
	if (context->recycles_entropy || connection->transport->entropy != ENTROPY_NONE)
		roce_set_sport(frame, pick_sport(context, connection, roce_sport(frame)));

	struct sending sending = wants_probe(sender) ? take_probe(context, connection, frame, now)
						     : take_data(context, connection, frame, now);

	if (follows_another(context, connection, frame))
		frame->flags |= FRAME_FOLLOWS;
	if (frame->flags & FRAME_CREDITED)
		frame_uet(frame)->credit = sender->allowance.request;
	if (connection->transport->cc && connection->history)
		flow_history_note(connection->history, wire_bytes(frame->length),
				  sender->allowance.window_bytes, now);
	if (sender->timer.deadline == PS_NEVER)
		timer_start(context, connection, now);
	return sending;
}

/* Tells the congestion control of what has left the flight since that was `in_flight`. */
static void report_loss(struct connection *connection, uint64_t in_flight, ps_t now)
{
	uint64_t bytes = in_flight - scoreboard_in_flight(&connection->sender.board);

	if (bytes)
		tell_control(connection,
			     (struct congestion_signal){SIGNAL_LOSS, now, .bytes = bytes});
}

/* Takes every frame before `bound` that is not known to have come for lost. */
static void time_out(struct transport_context *context, struct connection *connection,
		     uint64_t bound, ps_t now)
{
	struct scoreboard *board = &connection->sender.board;
	uint64_t in_flight = scoreboard_in_flight(board);

	context->counters.timeouts++;
	if (connection->transport->recovery == RECOVERY_GO_BACK_N) {
		scoreboard_go_back(board);
	} else {
		board->lost_to = MAX(board->lost_to, bound);
		scoreboard_lose(context, connection, board->acked, board->lost_to);
		send_log_clear(&connection->sender.log, context->memory);
	}
	report_loss(connection, in_flight, now);
}

static void stop_probing(struct sender *sender)
{
	sender->probing = sender->probe_due = false;
}

/* On one path, all that was sent before a probe has arrived before it, or is lost. */
static void judge_by_probe(struct transport_context *context, struct connection *connection,
			   uint32_t serial, ps_t now)
{
	struct sender *sender = &connection->sender;

	if (!sender->probing || (int32_t)(serial - sender->first_probe) < 0)
		return;
	stop_probing(sender);
	if (sender->board.acked < sender->probed_to)
		time_out(context, connection, sender->probed_to, now);
}

/* On one path, a frame that a later one has passed is lost. */
static void judge_by_order(struct transport_context *context, struct connection *connection,
			   uint64_t passing, ps_t now)
{
	struct scoreboard *board = &connection->sender.board;
	uint64_t in_flight = scoreboard_in_flight(board);

	scoreboard_lose(context, connection, board->lost_to, passing);
	board->lost_to = MAX(board->lost_to, passing);
	report_loss(connection, in_flight, now);
}

static void judge_by_time(struct transport_context *context, struct connection *connection,
			  const struct frame *ack, ps_t now)
{
	struct sender *sender = &connection->sender;
	struct logged_start lost;
	bool found = false;

	send_log_note_ack(&sender->log, ack->sent_at);
	while (send_log_take_lost(&sender->log, &sender->board, &lost)) {
		uint64_t sequence = sequence_near(lost.sequence, sender->board.acked);
		uint64_t in_flight = scoreboard_in_flight(&sender->board);

		scoreboard_lose(context, connection, sequence, sequence + 1);
		report_path(context, connection, lost.sport, PATH_LOST);
		report_loss(connection, in_flight, now);
		found = true;
	}
	if (!found)
		return;
	sender->log.lateness -= sender->log.lateness / 16;
	context->counters.timeouts += ack->kind == ROCE_PROBE_ACK;
}

static bool acknowledge_map(struct transport_context *context, struct connection *connection,
			    const struct uet_ack *ack)
{
	const struct scoreboard *board = &connection->sender.board;
	uint64_t base = sequence_near(ack->sack_base, board->acked);
	bool news = false;

	for (uint64_t bits = ack->sack_map ? ack->sack_map & ~sequence_set_bits(&board->held, base)
					   : 0;
	     bits; bits &= bits - 1)
		news |= scoreboard_ack(context, connection, base + (uint64_t)__builtin_ctzll(bits));
	return news;
}

static void note_progress(struct transport_context *context, struct connection *connection,
			  bool in_order, ps_t now)
{
	struct sender *sender = &connection->sender;

	if (sender->gave_up)
		return;
	timer_stop(&sender->timer, in_order, now);
	stop_probing(sender);
	if (sender->board.acked < sender->board.sent || awaits_grant(sender))
		timer_start(context, connection, now);
}

static bool acks_full_frame(const struct transport_context *context, struct connection *connection,
			    const struct frame *ack)
{
	uint64_t acked = connection->sender.board.acked, cause = sequence_near(ack->cause, acked);

	return ack->kind == ROCE_ACK && cause >= acked &&
	       scoreboard_find(connection, cause, context->payload).payload == context->payload;
}

static void receive_ack(struct transport_context *context, struct connection *connection,
			const struct frame *ack, ps_t now)
{
	const struct transport *transport = connection->transport;
	struct sender *sender = &connection->sender;
	struct scoreboard *board = &sender->board;
	uint64_t bound = sequence_near(ack->sequence, board->acked);
	uint64_t cause = sequence_near(ack->cause, board->acked), acked_bytes = board->acked_bytes;
	bool measures = transport->cc && transport->cc->needs & NEEDS_ACKS;
	bool full = measures && acks_full_frame(context, connection, ack);
	bool advances = scoreboard_ack_to(context, connection, bound);
	/* Unless the receiver discards it, an ACK also acknowledges the frame that caused it. */
	bool selects = transport->recovery != RECOVERY_GO_BACK_N && ack->kind == ROCE_ACK &&
		       scoreboard_ack(context, connection, cause);
	bool maps = ack->flags & FRAME_UET &&
		    acknowledge_map(context, connection, &frame_uet(ack)->ack);

	report_path(context, connection, roce_sport(ack),
		    ack->flags & FRAME_ECN_ECHO ? PATH_MARKED : PATH_CLEAR);
	/* An ACK for a frame that had come before may answer a trimmed copy. */
	if (ack->flags & FRAME_UET && ack->kind == ROCE_ACK && !(ack->flags & FRAME_TRIMMED))
		connection->travelled |= path_bit(context, connection, ack);
	if (measures)
		tell_control(connection,
			     (struct congestion_signal){
				     SIGNAL_ACK, now, .bytes = board->acked_bytes - acked_bytes,
				     .round_trip = now - ack->sent_at,
				     .marked = ack->flags & FRAME_ECN_ECHO, .full = full});
	if (send_log_is_kept(&sender->log)) {
		judge_by_time(context, connection, ack, now);
	} else if (ack->kind == ROCE_PROBE_ACK && !transport_is_uet(transport)) {
		judge_by_probe(context, connection, ack->cause, now);
	} else if (ack->kind == ROCE_NAK && bound == board->acked) {
		uint64_t in_flight = scoreboard_in_flight(board);

		scoreboard_go_back(board);
		stop_probing(sender);
		report_loss(connection, in_flight, now);
	} else if (selects && !context->paths_vary && !transport_is_uet(transport)) {
		judge_by_order(context, connection, cause, now);
	}
	if (advances)
		sender->trims /= 2;
	if (advances || selects || maps)
		note_progress(context, connection, advances && ack->kind == ROCE_ACK, now);
}

/* A queue at the receiver's own link is on every path, so a trim there says nothing of this one. */
static void receive_trim(struct transport_context *context, struct connection *connection,
			 const struct frame *nack, ps_t now)
{
	struct sender *sender = &connection->sender;
	uint64_t sequence = sequence_near(nack->cause, sender->board.acked);
	uint64_t in_flight = scoreboard_in_flight(&sender->board);

	if (!send_log_take_trimmed(&sender->log, nack))
		return;
	scoreboard_lose(context, connection, sequence, sequence + 1);
	report_path(context, connection, roce_sport(nack),
		    !(nack->flags & FRAME_LAST_HOP) ? PATH_TRIMMED
		    : nack->flags & FRAME_ECN_ECHO  ? PATH_MARKED
						    : PATH_CLEAR);
	report_loss(connection, in_flight, now);
	sender->trims += sequence == sender->board.acked;
	if (sender->trims >= TRIMS_TO_PAUSE)
		sender->allowance.next_send = now + (ps_min(context->round_trip, PS_PER_S)
						     << MIN(2 * sender->trims / TRIMS_TO_PAUSE - 2,
							    MOST_PAUSE_DOUBLINGS));
	note_progress(context, connection, false, now);
}

void sender_receive(struct transport_context *context, struct connection *connection,
		    const struct frame *control, ps_t now)
{
	/* Every control frame repeats the grants so far, which makes up for any that were lost. */
	if (control->flags & FRAME_CREDITED)
		tell_control(connection,
			     (struct congestion_signal){SIGNAL_GRANT, now,
							.bytes = frame_uet(control)->credit});
	if (control->kind == ROCE_CNP)
		tell_control(connection, (struct congestion_signal){SIGNAL_CNP, .now = now});
	else if (control->kind == UET_NACK)
		receive_trim(context, connection, control, now);
	else if (control->kind != UET_GRANT)
		receive_ack(context, connection, control, now);
	else if (!scoreboard_in_flight(&connection->sender.board))
		note_progress(context, connection, false, now);
}

/* The timer stays off until a frame has gone out again, so a blocked port uses up no retries. */
void sender_expire(struct transport_context *context, struct connection *connection, ps_t now)
{
	struct sender *sender = &connection->sender;

	if (timer_expire(connection, now)) {
		sender->gave_up = true;
		stop_probing(sender);
		context->counters.timeouts++;
		context->counters.flows_given_up++;
		return;
	}
	if (connection->transport->timeout != TIMEOUT_AUTO)
		time_out(context, connection, sender->board.sent, now);
	sender->probe_due =
		connection->transport->timeout == TIMEOUT_AUTO || sender->allowance.awaits_grant;
}
