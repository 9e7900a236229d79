#include "fabric/link/flow_control.h"

static struct lane *lane_of(struct lane_ref ref)
{
	return links_lane(ref.links, ref.port, ref.lane);
}

static struct queue *feedback_of(struct lane_ref ref)
{
	return &lane_of(ref)->feedback;
}

static const struct link_kind *kind_of(struct lane_ref ref)
{
	return ref.links->ports[ref.port].kind;
}

static struct pfc_state *pfc_of(struct lane_ref ref)
{
	return &ref.links->pfc[lane_index(ref.links, ref.port, ref.lane)];
}

/* Under PFC, the sender has by `now` acted on all that the far buffer did before this time. */
static ps_t heard_before(const struct link_kind *kind, ps_t now)
{
	return now < kind->pause_delay ? 0 : now - kind->pause_delay + 1;
}

static ps_t heard_at(const struct link_kind *kind, ps_t time)
{
	return time == PS_NEVER ? PS_NEVER : time + kind->pause_delay;
}

/* More than a lane can ever send. A lane is held by taking this from its credit, as a pause frame
 * and a storm may each do. */
#define CREDIT_UNLIMITED (INT64_C(1) << 62)

/* No flow control: a lane is short of credit only while flow_control_hold() holds it. */

static int64_t unlimited_credit(const struct link_kind *kind)
{
	(void)kind;
	return CREDIT_UNLIMITED;
}

static ps_t never_opens(struct lane_ref ref, uint32_t cost, ps_t now, ps_t through)
{
	(void)through;
	(void)ref;
	(void)cost;
	(void)now;
	return PS_NEVER;
}

static bool never_is_held(struct lane_ref ref, uint32_t cost, uint64_t held, ps_t now)
{
	(void)ref;
	(void)cost;
	(void)held;
	(void)now;
	return false;
}

/* Credits: the sender pays for each frame, and has the room back as the far buffer frees it. */

static int64_t whole_buffer(const struct link_kind *kind)
{
	return (int64_t)kind->buffer_bytes;
}

static void credits_catch_up(struct lane_ref ref, ps_t now)
{
	credit_take_all(lane_of(ref), kind_of(ref), now + 1);
}

static ps_t credits_open_at(struct lane_ref ref, uint32_t cost, ps_t now, ps_t through)
{
	return credit_opens_at(lane_of(ref), kind_of(ref), cost, now, through, ref.links->memory);
}

static bool credits_are_held(struct lane_ref ref, uint32_t cost, uint64_t held, ps_t now)
{
	(void)now;
	return held + cost > kind_of(ref)->buffer_bytes;
}

/*
 * PFC, replayed. The sender knows when each of its frames enters the far buffer, and is told when
 * each leaves. So it can go through that buffer's history, one delay late, and pause itself at
 * the very instant at which a pause frame would have reached it.
 *
 * While the buffer would stay below the level for a pause even if nothing left it, the order of
 * comings and goings makes no difference. `credit` is then the room below that level, and a frame
 * counts as it starts. Otherwise `credit` is below 0, and the lane's struct pfc_state is exact.
 */

struct replay {
	const struct feedback *departure, *arrival;
	uint64_t level, arriving_bytes;
	bool paused;
};

static ALWAYS_INLINE struct replay replay_start(struct lane_ref ref)
{
	struct pfc_state *pfc = pfc_of(ref);

	queue_assume_order(&pfc->arrivals);
	return (struct replay){queue_feedback(feedback_of(ref), ref.links->memory),
			       queue_feedback(&pfc->arrivals, ref.links->memory), pfc->level,
			       pfc->arriving_bytes, pfc->paused};
}

/* Goes through what the far buffer did before `end`, up to the first thing that has it pause or
 * resume its sender. Returns the time of that, or PS_NEVER. It is included if it is before
 * `changes_end`. */
static ALWAYS_INLINE ps_t replay_to_change(struct replay *replay, const struct link_kind *kind,
					   ps_t end, ps_t changes_end)
{
	uint64_t threshold = replay->paused ? kind->resume_bytes + 1 : kind->pause_bytes;

	for (;;) {
		const struct feedback *departure = replay->departure, *arrival = replay->arrival;
		uint64_t leaves = -(uint64_t)(queue_key((const char *)departure) <
					      queue_key((const char *)arrival));
		ps_t time = ps_min(departure->time, arrival->time);
		uint64_t arrived = (uint64_t)arrival->amount & ~leaves;
		uint64_t level = replay->level + arrived - ((uint64_t)departure->amount & leaves);
		bool changes = (level >= threshold) != replay->paused;

		if (time >= end)
			return PS_NEVER;
		if (changes && time >= changes_end)
			return time;
		replay->level = level;
		replay->arriving_bytes -= arrived;
		replay->departure += leaves & 1;
		replay->arrival += ~leaves & 1;
		if (changes) {
			replay->paused = !replay->paused;
			return time;
		}
	}
}

/* Replays as far as `through`, but stops at a pause that comes after the lane has opened. It also
 * stops where a frame that starts then could have arrived. */
static ALWAYS_INLINE ps_t replay_until_open(struct lane_ref ref, struct replay *replay, ps_t now,
					    ps_t through)
{
	const struct link_kind *kind = kind_of(ref);
	ps_t known = heard_before(kind, through);

	for (;;) {
		if (replay->paused) {
			ps_t resume = replay_to_change(replay, kind, known, known);

			if (resume == PS_NEVER)
				return heard_at(kind, replay->departure->time);
			now = ps_max(now, resume + kind->pause_delay);
		}

		ps_t end = known > now && known - now > kind->latency ? now + kind->latency : known;
		ps_t pause = replay_to_change(replay, kind, end, heard_before(kind, now));

		if (!replay->paused) {
			pfc_of(ref)->open_until = ps_min(pause, end) + kind->pause_delay;
			return now;
		}
		ref.links->counts[ref.port].pauses++;
	}
}

static ps_t replayed_opens_at(struct lane_ref ref, uint32_t cost, ps_t now, ps_t through)
{
	const struct link_kind *kind = kind_of(ref);
	struct lane *lane = lane_of(ref);
	struct pfc_state *pfc = pfc_of(ref);

	if (lane->credit >= 0) {
		credit_take_all(lane, kind, now + 1);
		if (lane->credit >= cost)
			return now;
		pfc->level = kind->pause_bytes - 1 - (uint64_t)lane->credit;
		lane->credit = -1;
	}

	struct replay before = replay_start(ref), after = before;

	now = replay_until_open(ref, &after, now, through);
	queue_remove(feedback_of(ref), (size_t)(after.departure - before.departure),
		     sizeof(struct feedback));
	queue_remove(&pfc->arrivals, (size_t)(after.arrival - before.arrival),
		     sizeof(struct feedback));
	pfc->level = after.level;
	pfc->arriving_bytes = after.arriving_bytes;
	pfc->paused = after.paused;

	uint64_t most = after.level + after.arriving_bytes;

	if (!after.paused && most + cost < kind->pause_bytes) {
		lane->credit = (int64_t)(kind->pause_bytes - 1 - most);
		pfc->open_until = 0;
		pfc->arriving_bytes = 0;
		queue_empty_out(&pfc->arrivals);
	}
	return now;
}

static int64_t room_below_pause(const struct link_kind *kind)
{
	return (int64_t)kind->pause_bytes - 1;
}

static void replayed_catch_up(struct lane_ref ref, ps_t now)
{
	replayed_opens_at(ref, 0, now, now);
}

/* The far buffer may have asked the sender to resume, and the request be on its way. */
static bool replayed_is_held(struct lane_ref ref, uint32_t cost, uint64_t held, ps_t now)
{
	struct replay replay = replay_start(ref);

	(void)cost;
	while (replay_to_change(&replay, kind_of(ref), now + 1, now + 1) != PS_NEVER)
		continue;
	return held > kind_of(ref)->resume_bytes && replay.paused;
}

/* PFC, signalled. The far switch keeps the buffer, and its feedback is pauses and resumes. `credit`
 * stays below 0, so that the port goes by `open_until` alone. */

/* Ends a storm if the lane has had no pause for long enough by `now`. */
static void restore(struct lane_ref ref, ps_t now)
{
	struct pfc_state *pfc = pfc_of(ref);

	pfc->in_storm &= pfc->paused || now < pfc->changed_at + ref.links->topo->restore;
}

/* A pause, if `change` is 1, or a resume, if it is -1, takes effect. */
static void count_pause(struct lane_ref ref, int32_t change, ps_t now)
{
	struct pfc_state *pfc = pfc_of(ref);

	restore(ref, now);
	if (!pfc->paused || !(pfc->paused + change))
		pfc->changed_at = now;
	pfc->paused += change;
}

static ps_t signalled_opens_at(struct lane_ref ref, uint32_t cost, ps_t now, ps_t through)
{
	const struct link_kind *kind = kind_of(ref);
	struct queue *feedback = feedback_of(ref);
	const struct feedback *first = queue_feedback(feedback, ref.links->memory), *next = first;

	(void)cost;
	for (;;) {
		for (; next->time < heard_before(kind, now); next++) {
			count_pause(ref, next->amount, heard_at(kind, next->time));
			ref.links->counts[ref.port].pauses += next->amount > 0;
		}
		if (!pfc_of(ref)->paused) {
			pfc_of(ref)->open_until = ps_min(heard_at(kind, next->time), through + 1);
			break;
		}
		now = heard_at(kind, next->time);
		if (now > through)
			break;
	}
	queue_remove(feedback, (size_t)(next - first), sizeof(*next));
	return now;
}

static int64_t no_credit(const struct link_kind *kind)
{
	(void)kind;
	return -1;
}

static void signalled_catch_up(struct lane_ref ref, ps_t now)
{
	signalled_opens_at(ref, 0, now, now);
}

/* Since when the far buffer has had the sender paused, as of `now` there; or PS_NEVER. */
static ps_t paused_since(struct lane_ref ref, ps_t now)
{
	ps_t since = pfc_of(ref)->paused ? pfc_of(ref)->changed_at : PS_NEVER;

	for (const struct feedback *next = queue_feedback(feedback_of(ref), ref.links->memory);
	     next->time <= now; next++)
		since = next->amount > 0 ? heard_at(kind_of(ref), next->time) : PS_NEVER;
	return since;
}

static bool signalled_is_held(struct lane_ref ref, uint32_t cost, uint64_t held, ps_t now)
{
	(void)cost;
	return paused_since(ref, now) != PS_NEVER && held > kind_of(ref)->resume_bytes;
}

/* A pool's threshold moves, but it asks for a resume only as one of the sender's frames leaves. So
 * all of them must have arrived, and be held. */
static bool pooled_is_held(struct lane_ref ref, uint32_t cost, uint64_t held, ps_t now)
{
	const struct links *links = ref.links;
	const struct link_kind *kind = kind_of(ref);
	ps_t since = paused_since(ref, now);

	(void)cost;
	return since < now &&
	       now - since > link_wire_time(kind, links->topo->max_frame) + kind->latency &&
	       held == links->buffers[lane_index(links, links->peers[ref.port].port, ref.lane)]
			       .bytes;
}

const struct flow_control_ops flow_controls[] = {
	[CONTROL_NONE] = {0, unlimited_credit, credits_catch_up, never_opens, never_is_held},
	[CONTROL_CREDIT] = {HOP_FEEDBACK, whole_buffer, credits_catch_up, credits_open_at,
			    credits_are_held},
	[CONTROL_PFC_REPLAYED] = {HOP_FEEDBACK, room_below_pause, replayed_catch_up,
				  replayed_opens_at, replayed_is_held},
	[CONTROL_PFC_SIGNALLED] = {HOP_HELD, no_credit, signalled_catch_up, signalled_opens_at,
				   signalled_is_held},
	[CONTROL_PFC_POOLED] = {HOP_HELD, no_credit, signalled_catch_up, signalled_opens_at,
				pooled_is_held},
};

void flow_control_catch_up(struct lane_ref ref, ps_t now)
{
	flow_controls[kind_of(ref)->controls[ref.lane]].catch_up(ref, now);
}

void flow_control_hold(struct lane_ref ref, bool held, ps_t now)
{
	lane_of(ref)->credit += held ? -CREDIT_UNLIMITED : CREDIT_UNLIMITED;
	if (flow_control_is_watched(ref))
		count_pause(ref, held ? 1 : -1, now);
}

bool flow_control_is_watched(struct lane_ref ref)
{
	return ref.links->topo->watchdog && kind_of(ref)->lane_flow[ref.lane] == FLOW_PFC;
}

bool flow_control_in_storm(struct lane_ref ref, ps_t now)
{
	if (!pfc_of(ref)->in_storm)
		return false;
	flow_control_catch_up(ref, now);
	restore(ref, now);
	return pfc_of(ref)->in_storm;
}

ps_t flow_control_paused_since(struct lane_ref ref, ps_t now)
{
	const struct pfc_state *pfc = pfc_of(ref);

	flow_control_catch_up(ref, now);
	return pfc->paused && !pfc->in_storm ? pfc->changed_at : PS_NEVER;
}

void flow_control_begin_storm(struct lane_ref ref)
{
	pfc_of(ref)->in_storm = true;
	ref.links->counts[ref.port].storms++;
}

void flow_control_forget_times(struct lane_ref ref, ps_t end)
{
	flow_control_catch_up(ref, end);
	if (!kind_of(ref)->pause_delay)
		return;
	restore(ref, end);
	pfc_of(ref)->changed_at = pfc_of(ref)->open_until = 0;
}
