#include "fabric/node/buffer.h"

#include "fabric/node/buffer_ops.h"
#include "fabric/node/watchdog.h"

enum buffer_kind {
	BUFFER_PER_PORT,
	BUFFER_SHARED,
};

static const struct buffer_ops *const buffers[] = {
	[BUFFER_PER_PORT] = &port_buffer_ops,
	[BUFFER_SHARED] = &pool_ops,
};

/* NULL if the switch has none. */
static struct pool *pool_of(const struct shard *shard, uint32_t node)
{
	const struct network *network = shard->network;

	return shard_switch(shard, node)->has_pool ? &network->pools[node - network->topo->n_hosts]
						   : NULL;
}

/* A job's own lanes, and those of ACKs, are in no pool. */
static const struct buffer_ops *ops_of(const struct account_ref *account, uint32_t lane)
{
	return buffers[account->pool && lane < account->links->fabric_lanes ? BUFFER_SHARED
									    : BUFFER_PER_PORT];
}

static void request(struct shard *shard, uint32_t node, uint32_t port, uint32_t lane, bool pause,
		    ps_t now)
{
	const struct network *network = shard->network;
	const struct links *links = &shard->dp.links;
	size_t index = lane_index(links, port, lane);
	uint32_t sender = links->peers[port].port;

	links->buffers[index].pausing = pause;
	shard_switch(shard, node)->n_pausing += pause ? 1 : UINT32_MAX;
	shard->dp.handed_over++;
	datapath_feed_back(&shard->dp, port, lane, links->n_lanes,
			   (struct feedback){now, 0, pause ? 1 : -1});
	if (pause && network->watched_until && now >= network->watched_until[index]) {
		network->watched_until[index] = now + network->topo->watchdog;
		watchdog_start(shard, sender, lane, now + shard_link(shard, sender)->pause_delay);
	}
}

static void count_out(struct shard *shard, uint32_t node, struct pool *pool,
		      const struct feedback *left)
{
	const struct links *links = &shard->dp.links;
	struct account_ref account = {links, pool, left->order / links->n_lanes, left->order};
	struct receive_buffer *buffer = &links->buffers[account.number];
	uint32_t lane = left->order % links->n_lanes;
	const struct buffer_ops *ops = ops_of(&account, lane);

	buffer->bytes -= (uint64_t)left->amount;
	if (ops->release)
		ops->release(&account, (uint32_t)left->amount, left->time);
	if (buffer->pausing && ops->may_resume(&account))
		request(shard, node, account.port, lane, false, left->time);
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

static bool admit(struct shard *shard, uint32_t port, uint32_t lane, const struct hop *hop)
{
	struct datapath *dp = &shard->dp;
	struct account_ref account = {&dp->links, pool_of(shard, dp->node), port,
				      (uint32_t)lane_index(&dp->links, port, lane)};
	struct receive_buffer *buffer = &dp->links.buffers[account.number];
	const struct buffer_ops *ops = ops_of(&account, lane);

	if (!buffer->pausing && ops->note(&account, hop->length, hop->time)) {
		buffer->bytes += hop->length;
		return true;
	}
	catch_up(shard, hop->time);

	bool fits = ops->admit(&account, hop->length);

	buffer->bytes += fits ? hop->length : 0;
	if (hop->flags & HOP_HELD && !buffer->pausing && ops->must_pause(&account))
		request(shard, dp->node, port, lane, true, hop->time);
	return fits;
}

bool buffer_admit(struct shard *shard, const struct hop *hop)
{
	return admit(shard, hop->in_port, hop->lane, hop);
}

bool buffer_queue(struct shard *shard, uint32_t port, uint32_t lane, const struct hop *hop)
{
	const struct link_kind *kind = shard_link(shard, port);
	const struct backlog *backlog =
		&shard->dp.links.backlogs[lane_index(&shard->dp.links, port, lane)];

	if (kind->pooled_queues >> lane & 1)
		return admit(shard, port, lane, hop);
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
