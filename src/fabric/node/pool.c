#include "fabric/node/pool.h"

#include <sys/param.h>

#include "fabric/node/buffer_ops.h"

void pool_init(struct pool *pool, struct pool_account *accounts, const struct links *links,
	       uint32_t node)
{
	const struct topo *topo = links->topo;
	const struct switch_profile *profile = topo_profile(topo, node);

	*pool = (struct pool){
		.profile = profile,
		.accounts = accounts,
		.n_lanes = links->n_lanes,
		.layer_bits = links->layer_bits,
		.resume_gap_bytes = 2 * topo->max_frame,
		.size_bytes = topo_pool_bytes(topo, node),
	};
	pool->counters.size_bytes = pool->size_bytes;
	for (uint32_t port = topo->nodes[node].first_port; port < topo_end_port(topo, node); port++)
		for (uint32_t lane = 0; lane < links->fabric_lanes; lane++)
			if (links->ports[port].kind->lane_flow[lane] == FLOW_PFC)
				accounts[lane_index(links, port, lane)].most_headroom_bytes =
					topo_headroom(topo, topo->ports[port].peer);
}

static uint32_t channel_of(const struct pool *pool, uint32_t account)
{
	return account % pool->n_lanes >> pool->layer_bits;
}

static uint32_t in_cells(const struct pool *pool, uint32_t length)
{
	return roundup(length, pool->profile->cell_bytes);
}

/* How much of an account's `bytes` is beyond its reserve. */
static uint64_t shared_part(const struct pool *pool, uint32_t channel, uint64_t bytes)
{
	return bytes - MIN(bytes, pool->profile->reserve_bytes[channel]);
}

/* Whether `shared` is below the threshold while `used` of the pool is taken. */
static bool is_below(const struct pool *pool, uint32_t channel, uint64_t shared, uint64_t used)
{
	return used < pool->size_bytes &&
	       (double)shared < pool->profile->alpha[channel] * (double)(pool->size_bytes - used);
}

static void set_bytes(struct pool *pool, uint32_t number, uint64_t bytes)
{
	struct pool_account *account = &pool->accounts[number];
	uint32_t channel = channel_of(pool, number);

	pool->shared_bytes +=
		shared_part(pool, channel, bytes) - shared_part(pool, channel, account->bytes);
	account->bytes = bytes;
	pool->counters.peak_bytes = MAX(pool->counters.peak_bytes, pool->shared_bytes);
}

static bool note(const struct account_ref *ref, uint32_t length, ps_t now)
{
	struct pool *pool = ref->pool;
	uint32_t number = ref->number;
	struct pool_account *account = &pool->accounts[number];
	uint32_t channel = channel_of(pool, number), cells = in_cells(pool, length);
	uint64_t shared = shared_part(pool, channel, account->bytes + account->noted_bytes + cells);

	if (account_buffer(ref)->pausing ||
	    (shared &&
	     !is_below(pool, channel, shared, pool->shared_bytes + pool->noted_bytes + cells)))
		return false;
	account_buffer(ref)->bytes += length;
	account->noted_bytes += cells;
	pool->noted_bytes += cells;
	queue_push_feedback(&pool->notes, (struct feedback){now, number, (int32_t)cells},
			    ref->links->memory);
	return true;
}

void pool_take_notes(struct pool *pool, ps_t bound, struct slab_cache *memory)
{
	const struct feedback *first = queue_feedback(&pool->notes, memory), *next = first;

	for (; next->time < bound; next++) {
		struct pool_account *account = &pool->accounts[next->order];

		account->noted_bytes -= (uint64_t)next->amount;
		pool->noted_bytes -= (uint64_t)next->amount;
		set_bytes(pool, next->order, account->bytes + (uint64_t)next->amount);
	}
	queue_remove(&pool->notes, (size_t)(next - first), sizeof(*next));
}

static bool take_headroom(struct pool *pool, struct pool_account *account, uint32_t cells)
{
	uint64_t most = pool->profile->headroom_pool_bytes;

	if (account->headroom_bytes + cells > account->most_headroom_bytes ||
	    (most && pool->headroom_bytes + cells > most))
		return false;
	account->headroom_bytes += cells;
	pool->headroom_bytes += cells;
	pool->counters.peak_headroom_bytes =
		MAX(pool->counters.peak_headroom_bytes, pool->headroom_bytes);
	return true;
}

static bool admit(const struct account_ref *ref, uint32_t length)
{
	struct pool *pool = ref->pool;
	uint32_t number = ref->number;
	struct pool_account *account = &pool->accounts[number];
	uint32_t channel = channel_of(pool, number), cells = in_cells(pool, length);
	uint64_t shared = shared_part(pool, channel, account->bytes);
	uint64_t more = shared_part(pool, channel, account->bytes + cells) - shared;

	if (!more || (is_below(pool, channel, shared, pool->shared_bytes) &&
		      pool->shared_bytes + more <= pool->size_bytes)) {
		set_bytes(pool, number, account->bytes + cells);
	} else if (!take_headroom(pool, account, cells)) {
		pool->counters.refused++;
		return false;
	}
	account_buffer(ref)->bytes += length;
	return true;
}

static void release(const struct account_ref *ref, uint32_t length, ps_t now)
{
	struct pool *pool = ref->pool;
	struct pool_account *account = &pool->accounts[ref->number];
	uint32_t cells = in_cells(pool, length);
	uint64_t of_headroom = MIN(account->headroom_bytes, cells);

	pool_take_notes(pool, now, ref->links->memory);
	account_buffer(ref)->bytes -= length;
	account->headroom_bytes -= of_headroom;
	pool->headroom_bytes -= of_headroom;
	set_bytes(pool, ref->number, account->bytes - (cells - of_headroom));
}

static bool has_room_for(const struct pool *pool, uint32_t number, uint64_t bytes)
{
	const struct pool_account *account = &pool->accounts[number];
	uint32_t channel = channel_of(pool, number);
	uint64_t shared = shared_part(pool, channel, account->bytes);

	return !account->headroom_bytes &&
	       (!shared || is_below(pool, channel, shared + bytes, pool->shared_bytes));
}

static bool must_pause(const struct account_ref *ref)
{
	return !has_room_for(ref->pool, ref->number, 0);
}

static bool may_resume(const struct account_ref *ref)
{
	return has_room_for(ref->pool, ref->number, ref->pool->resume_gap_bytes);
}

const struct buffer_ops pool_ops = {note, admit, release, must_pause, may_resume};

void pool_reset(struct pool *pool)
{
	pool->counters = (struct pool_counters){.size_bytes = pool->size_bytes,
						.peak_bytes = pool->shared_bytes,
						.peak_headroom_bytes = pool->headroom_bytes};
}
