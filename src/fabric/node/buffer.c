#include "fabric/node/buffer.h"

#include "fabric/node/watchdog.h"

/* The levels of a buffer are with the port that sends into it. */
static const struct link_kind *levels_of(const struct shard *shard, uint32_t in_port)
{
	return shard_link(shard, shard->dp.links.peers[in_port].port);
}

/* NULL if the switch has none. */
static struct pool *pool_of(const struct shard *shard, uint32_t node)
{
	const struct network *network = shard->network;

	return shard_switch(shard, node)->has_pool ? &network->pools[node - network->topo->n_hosts]
						   : NULL;
}

static void request(struct shard *shard, uint32_t node, uint32_t index, bool pause, ps_t now)
{
	const struct network *network = shard->network;
	uint32_t n_lanes = shard->dp.links.n_lanes;

	shard->dp.links.buffers[index].pausing = pause;
	shard_switch(shard, node)->n_pausing += pause ? 1 : UINT32_MAX;
	shard->dp.handed_over++;
	datapath_feed_back(&shard->dp, index / n_lanes, index % n_lanes, n_lanes,
			   (struct feedback){now, 0, pause ? 1 : -1});
	if (pause && network->watched_until && now >= network->watched_until[index]) {
		network->watched_until[index] = now + network->topo->watchdog;
		watchdog_start(shard, shard->dp.links.peers[index / n_lanes].port, index % n_lanes,
			       now + levels_of(shard, index / n_lanes)->pause_delay);
	}
}

static void count_out(struct shard *shard, uint32_t node, struct pool *pool,
		      const struct feedback *left)
{
	const struct links *links = &shard->dp.links;
	struct receive_buffer *buffer = &links->buffers[left->order];
	bool pooled = pool && left->order % links->n_lanes < links->fabric_lanes;

	buffer->bytes -= (uint64_t)left->amount;
	if (pooled) {
		pool_take_notes(pool, left->time, &shard->dp.agenda.memory);
		pool_release(pool, left->order, (uint32_t)left->amount);
	}
	if (buffer->pausing &&
	    (pooled ? pool_may_resume(pool, left->order)
		    : buffer->bytes <=
			      levels_of(shard, left->order / links->n_lanes)->resume_bytes))
		request(shard, node, left->order, false, left->time);
}

ps_t buffer_settle(struct shard *shard, uint32_t node, ps_t bound)
{
	struct switch_state *state = shard_switch(shard, node);
	struct pool *pool = pool_of(shard, node);
	const struct feedback *first = queue_feedback(&state->frees, &shard->dp.agenda.memory);
	const struct feedback *next = first;

	for (; next->time < bound; next++)
		count_out(shard, node, pool, next);
	if (pool)
		pool_take_notes(pool, bound, &shard->dp.agenda.memory);
	queue_remove(&state->frees, (size_t)(next - first), sizeof(*next));
	return state->n_pausing ? next->time : PS_NEVER;
}

/* Makes the visited switch's counts exact at `now`. */
static void catch_up(struct shard *shard, ps_t now)
{
	struct datapath *dp = &shard->dp;

	shard->port_ops->run_all(dp, &dp->agenda.nodes[dp->node], now);
	buffer_settle(shard, dp->node, now + 1);
}

static bool admit_to_pool(struct shard *shard, uint32_t index, const struct hop *hop)
{
	struct datapath *dp = &shard->dp;
	struct pool *pool = pool_of(shard, dp->node);
	struct receive_buffer *buffer = &dp->links.buffers[index];

	if (!buffer->pausing &&
	    pool_note(pool, index, hop->length, hop->time, &dp->agenda.memory)) {
		buffer->bytes += hop->length;
		return true;
	}
	catch_up(shard, hop->time);

	bool fits = pool_admit(pool, index, hop->length);

	buffer->bytes += fits ? hop->length : 0;
	if (hop->flags & HOP_HELD && !buffer->pausing && pool_must_pause(pool, index))
		request(shard, dp->node, index, true, hop->time);
	return fits;
}

bool buffer_admit(struct shard *shard, const struct hop *hop)
{
	struct datapath *dp = &shard->dp;
	const struct link_kind *levels = levels_of(shard, hop->in_port);
	uint32_t index = (uint32_t)lane_index(&dp->links, hop->in_port, hop->lane);
	struct receive_buffer *buffer = &dp->links.buffers[index];

	if (levels->controls[hop->lane] == CONTROL_PFC_POOLED)
		return admit_to_pool(shard, index, hop);
	if (buffer->pausing || (uint64_t)buffer->bytes + hop->length >= levels->pause_bytes)
		catch_up(shard, hop->time);

	bool fits = (uint64_t)buffer->bytes + hop->length <= levels->buffer_bytes;

	buffer->bytes += fits ? hop->length : 0;
	if (!buffer->pausing && buffer->bytes >= levels->pause_bytes)
		request(shard, dp->node, index, true, hop->time);
	return fits;
}

bool buffer_queue(struct shard *shard, uint32_t port, uint32_t lane, const struct hop *hop)
{
	const struct link_kind *kind = shard_link(shard, port);
	size_t index = lane_index(&shard->dp.links, port, lane);
	const struct backlog *backlog = &shard->dp.links.backlogs[index];

	if (kind->pooled_queues >> lane & 1)
		return admit_to_pool(shard, (uint32_t)index, hop);
	/* A backlog may include frames that the port has yet to be found to have sent. */
	if (backlog->bytes + hop->length > kind->buffer_bytes)
		shard->port_ops->catch_up(&shard->dp, port, hop->time);
	return backlog->bytes + hop->length <= kind->buffer_bytes;
}

void buffer_release(struct shard *shard, uint32_t port, uint32_t lane, uint32_t length, ps_t now,
		    ps_t at)
{
	struct datapath *dp = &shard->dp;

	/* In a pool the order within an instant matters, and this follows all that came before. */
	if (pool_of(shard, dp->node))
		catch_up(shard, now);
	queue_push_feedback(dp->frees,
			    (struct feedback){at, (uint32_t)lane_index(&dp->links, port, lane),
					      (int32_t)length},
			    &dp->agenda.memory);
}
