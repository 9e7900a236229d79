#include "fabric/node/buffer.h"

#include "fabric/node/buffer_ops.h"
#include "fabric/node/watchdog.h"

static const struct buffer_ops *const buffers[] = {
	[BUFFER_RECEIVE] = &receive_buffer_ops,
	[BUFFER_QUEUE] = &fixed_queue_ops,
	[BUFFER_SHARED] = &pool_ops,
};

/* NULL if the switch has none. */
static struct pool *pool_of(const struct shard *shard, uint32_t node)
{
	const struct network *network = shard->network;

	return shard_switch(shard, node)->has_pool ? &network->pools[node - network->topo->n_hosts]
						   : NULL;
}

static const struct buffer_ops *ops_of(const struct shard *shard, uint32_t port, uint32_t lane)
{
	return buffers[shard_link(shard, port)->buffers[lane]];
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
	uint32_t lane = left->order % links->n_lanes;
	const struct buffer_ops *ops = ops_of(shard, account.port, lane);

	ops->release(&account, (uint32_t)left->amount, left->time);
	if (account_buffer(&account)->pausing && ops->may_resume(&account))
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

/* For a frame that could not be noted. */
static NEVER_INLINE bool admit_exactly(struct shard *shard, const struct account_ref *account,
				       uint32_t lane, const struct hop *hop)
{
	const struct buffer_ops *ops = ops_of(shard, account->port, lane);

	if (ops->release)
		catch_up(shard, hop->time);
	else
		shard->port_ops->catch_up(&shard->dp, account->port, hop->time);

	bool fits = ops->admit(account, hop->length);

	if (hop->flags & HOP_HELD && ops->must_pause && !account_buffer(account)->pausing &&
	    ops->must_pause(account))
		request(shard, shard->dp.node, account->port, lane, true, hop->time);
	return fits;
}

ALWAYS_INLINE bool buffer_admit(struct shard *shard, uint32_t port, uint32_t lane,
				const struct hop *hop)
{
	const struct links *links = &shard->dp.links;
	struct account_ref account = {links, pool_of(shard, shard->dp.node), port,
				      (uint32_t)lane_index(links, port, lane)};

	return ops_of(shard, port, lane)->note(&account, hop->length, hop->time) ||
	       admit_exactly(shard, &account, lane, hop);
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
