#include "support/audit.h"

#include <stdlib.h>
#include <sys/param.h>

#include "fabric/state.h"

/* Where the room is that one sending lane has taken in the buffer that it sends into. */
struct account {
	uint64_t in_frames;   /* On the link, or in the far switch. */
	uint64_t arrived;     /* Of those, the ones that have arrived. */
	uint64_t freed;	      /* And not yet counted out. */
	uint64_t still_there; /* Of that, what is freed only after the present. */
	uint64_t cells;	      /* What the lane's own switch counts against it, in whole cells. */
};

struct audit {
	struct datapath *dp;
	const struct network *network;
	struct account *accounts; /* By sending lane. */
	uint64_t frames;
	ps_t now;
	unsigned seed;
};

static struct account *account_behind(const struct audit *audit, uint32_t in_port, uint32_t lane)
{
	const struct links *links = &audit->dp->links;

	return &audit->accounts[lane_index(links, links->peers[in_port].port, lane)];
}

static void count_cells(const struct audit *audit, uint32_t port, uint32_t lane, uint32_t length)
{
	const struct topo *topo = audit->network->topo;
	uint32_t cell = topo_profile(topo, topo->ports[port].node)->cell_bytes;

	audit->accounts[lane_index(&audit->dp->links, port, lane)].cells += roundup(length, cell);
}

static void audit_hop(struct audit *audit, const struct hop *hop)
{
	const struct topo *topo = audit->network->topo;

	audit->frames++;
	if (!(hop->flags & (HOP_FEEDBACK | HOP_HELD)))
		return;

	struct account *account = account_behind(audit, hop->in_port, hop->lane);
	uint32_t cost = link_cost(audit->dp->links.ports[hop->in_port].kind, hop->length);
	ps_t latency = topo->nodes[topo->ports[hop->in_port].node].latency;

	account->in_frames += cost;
	if (!(hop->flags & HOP_LINK_RX) &&
	    (hop->flags & HOP_HELD || hop->time < audit->now + latency))
		account->arrived += cost;
	if (hop->flags & HOP_HELD && !(hop->flags & HOP_LINK_RX))
		count_cells(audit, hop->in_port, hop->lane, hop->length);
}

/* Returns the bytes in the queue. */
static uint64_t audit_queue(struct audit *audit, struct queue *queue)
{
	uint64_t bytes = 0;

	for (const struct hop *hop = queue_hops(queue, &audit->dp->agenda.memory);
	     hop->time != PS_NEVER; hop++) {
		audit_hop(audit, hop);
		bytes += hop->length;
	}
	return bytes;
}

static void audit_free(const struct audit *audit, struct account *account, ps_t time, uint32_t cost)
{
	account->freed += cost;
	account->still_there += time >= audit->now ? cost : 0;
}

static void audit_lane(struct audit *audit, uint32_t port, uint32_t number)
{
	const struct links *links = &audit->dp->links;
	const struct link_kind *kind = links->ports[port].kind;
	struct lane *lane = links_lane(links, port, number);
	size_t index = lane_index(links, port, number);
	unsigned seed = audit->seed;

	if (!kind->at_host || number >= links->data_lanes) {
		uint64_t bytes = audit_queue(audit, &lane->frames);

		if (links->switches_decide && !kind->at_host)
			require(bytes == links->backlogs[index].bytes);
		if (kind->lane_flow[number] == FLOW_DROP && !kind->at_host &&
		    !(kind->pooled_queues >> number & 1))
			require(bytes <= topo_buffer(links->topo, port));
	}
	if (kind->pooled_queues >> number & 1)
		for (const struct hop *hop = queue_hops(&lane->frames, &audit->dp->agenda.memory);
		     hop->time != PS_NEVER; hop++)
			count_cells(audit, port, number, hop->length);
	for (const struct feedback *next =
		     queue_feedback(&lane->feedback, &audit->dp->agenda.memory);
	     !(link_hop_flags(kind, number) & HOP_HELD) && next->time != PS_NEVER; next++)
		audit_free(audit, &audit->accounts[index], next->time,
			   link_cost(kind, (uint32_t)next->amount));
}

static void audit_switch(struct audit *audit, struct switch_state *state)
{
	uint32_t n_lanes = audit->dp->links.n_lanes;

	audit_queue(audit, &state->delayed);
	for (const struct feedback *next = queue_feedback(&state->frees, &audit->dp->agenda.memory);
	     next->time != PS_NEVER; next++) {
		uint32_t port = next->order / n_lanes, lane = next->order % n_lanes;

		count_cells(audit, port, lane, (uint32_t)next->amount);
		if (!(audit->dp->links.ports[port].kind->pooled_queues >> lane & 1))
			audit_free(audit, account_behind(audit, port, lane), next->time,
				   (uint32_t)next->amount);
	}
}

static void audit_parked(struct audit *audit, const struct event_heap *parked)
{
	for (uint32_t i = 0; i < parked->count; i++)
		if (parked->items[i].rank == PARKED_POSTING)
			audit_hop(audit, &parked->items[i].posting->hop);
}

/* The far switch keeps the buffer, and has told the sender, or is telling it, whether to pause. */
static void balance_signalled(const struct audit *audit, uint32_t port, uint32_t number)
{
	const struct links *links = &audit->dp->links;
	const struct link_kind *kind = links->ports[port].kind;
	size_t index = lane_index(links, port, number);
	const struct account *account = &audit->accounts[index];
	const struct receive_buffer *buffer =
		&links->buffers[lane_index(links, links->peers[port].port, number)];
	uint64_t level = account->arrived + account->still_there;
	int32_t paused = links->pfc[index].paused;
	unsigned seed = audit->seed;

	for (const struct feedback *next =
		     queue_feedback(&links->lanes[index].feedback, &audit->dp->agenda.memory);
	     next->time != PS_NEVER; next++)
		paused += next->amount;
	require(buffer->bytes == account->arrived + account->freed);
	require(paused == buffer->pausing);
	if (kind->controls[number] == CONTROL_PFC_POOLED)
		require(!paused || buffer->bytes);
	else
		require(paused ? level > kind->resume_bytes : level < kind->pause_bytes);
}

static void balance(const struct audit *audit, uint32_t port, uint32_t number)
{
	const struct links *links = &audit->dp->links;
	const struct link_kind *kind = links->ports[port].kind;
	size_t index = lane_index(links, port, number);
	const struct account *account = &audit->accounts[index];
	int64_t credit = links->lanes[index].credit;
	uint64_t out = account->in_frames + account->freed, size = topo_buffer(links->topo, port);
	unsigned seed = audit->seed;

	require(kind->controls[number] == CONTROL_PFC_POOLED ||
		account->arrived + account->still_there <= size);
	if (kind->controls[number] == CONTROL_CREDIT)
		require(credit >= 0 && out + (uint64_t)credit == size);
	else if (link_hop_flags(kind, number) & HOP_HELD)
		balance_signalled(audit, port, number);
	else if (kind->controls[number] == CONTROL_PFC_REPLAYED)
		require(out ==
			(credit >= 0 ? kind->pause_bytes - 1 - (uint64_t)credit
				     : links->pfc[index].level + links->pfc[index].arriving_bytes));
}

/* Each account has just the cells of its frames, and together they fit the switch's memory. */
static void balance_pool(const struct audit *audit, uint32_t node)
{
	const struct links *links = &audit->dp->links;
	const struct topo *topo = links->topo;
	const struct pool *pool = &audit->network->pools[node - topo->n_hosts];
	uint64_t shared = 0, headroom = 0, all = 0;
	unsigned seed = audit->seed;

	for (uint32_t port = topo->nodes[node].first_port; port < topo_end_port(topo, node);
	     port++) {
		for (uint32_t lane = 0; lane < links->fabric_lanes; lane++) {
			size_t index = lane_index(links, port, lane);
			const struct pool_account *account = &pool->accounts[index];
			uint64_t reserve = pool->profile->reserve_bytes[lane >> links->layer_bits];

			require(account->bytes + account->headroom_bytes ==
				audit->accounts[index].cells);
			shared += account->bytes - MIN(account->bytes, reserve);
			headroom += account->headroom_bytes;
			all += audit->accounts[index].cells;
		}
	}
	require(shared == pool->shared_bytes && headroom == pool->headroom_bytes);
	require(shared <= pool->size_bytes && all <= pool->profile->memory_bytes);
}

void audit_conservation(struct fabric *fabric, ps_t now, unsigned seed)
{
	const struct network *network = &fabric->network;
	const struct topo *topo = network->topo;
	uint32_t n_lanes = network->links.n_lanes;
	struct audit audit = {&fabric->shards->dp,
			      network,
			      calloc((size_t)topo->n_ports * n_lanes, sizeof(struct account)),
			      0,
			      now,
			      seed};
	uint64_t in_flight = 0;

	if (!audit.accounts)
		abort();
	for (uint32_t i = 0; i < topo->n_nodes; i++)
		audit_queue(&audit, &network->nodes[i].inbox);
	for (uint32_t i = 0; i < topo->n_switches; i++)
		audit_switch(&audit, &network->switches[i]);
	for (uint32_t i = 0; i < topo->n_ports * n_lanes; i++)
		audit_lane(&audit, i / n_lanes, i % n_lanes);
	FOR_EACH_SHARD(shard, fabric) {
		for (unsigned side = 0; side < SIDES; side++)
			audit_parked(&audit, &shard->dp.agenda.sides[side].parked);
		in_flight += tally_in_flight(&shard->dp.tally);
	}
	for (uint32_t i = 0; i < topo->n_ports * n_lanes; i++)
		balance(&audit, i / n_lanes, i % n_lanes);
	for (uint32_t i = 0; i < topo->n_switches; i++)
		if (network->switches[i].has_pool)
			balance_pool(&audit, topo->n_hosts + i);
	require(in_flight == audit.frames);
	free(audit.accounts);
}

void audit_emptiness(struct fabric *fabric, unsigned seed)
{
	const struct links *links = &fabric->network.links;

	audit_conservation(fabric, END_OF_EPOCH / 2, seed);
	for (uint32_t i = 0; i < links->topo->n_ports; i++)
		require(!links->ports[i].queued_bytes &&
			port_waiting_since(&fabric->shards->dp, i) == PS_NEVER);
}

int64_t audit_objects_in_use(const struct fabric *fabric)
{
	int64_t count = -slab_blocks_held(fabric->objects);

	FOR_EACH_SHARD(shard, fabric)
		count += slab_cache_blocks_out(&shard->objects);
	return count;
}

unsigned seed_count(unsigned usual)
{
	const char *scale = getenv("WEFT_SEEDS");

	return scale ? usual * (unsigned)strtoul(scale, NULL, 10) : usual;
}
