/* One shard's part of a round: it visits its listed nodes, and works out when it is next needed. */
#include "fabric/node/host.h"
#include "fabric/node/prefetch.h"
#include "fabric/node/switch.h"
#include "fabric/state.h"

/* A frame from another shard is parked if it is due more than this many strides ahead. */
#define NEAR_STRIDES 32

struct round fabric_round(const struct fabric *fabric, const ps_t next[SIDES], ps_t end)
{
	return rounds_next(&fabric->network.lookahead, next, end);
}

static void unpark(struct datapath *dp, struct side *side, ps_t end)
{
	struct agenda *agenda = &dp->agenda;

	while (side->parked.first < end) {
		struct event entry = event_heap_pop(&side->parked);

		if (entry.rank == PARKED_POSTING) {
			datapath_accept(dp, entry.posting, PS_NEVER);
			datapath_flush_batch(dp);
			slab_put(&agenda->memory, entry.posting, sizeof(*entry.posting));
		} else if (agenda->parked_at[entry.value] == entry.time) {
			agenda->parked_at[entry.value] = 0;
			agenda_list(agenda, (uint32_t)entry.value, entry.time);
		}
	}
	datapath_flush(dp);
}

static void run_side(struct shard *shard, struct side *side, ps_t end)
{
	struct datapath *dp = &shard->dp;
	struct agenda *agenda = &dp->agenda;
	uint32_t n_hosts = dp->links.topo->n_hosts;
	ps_t soon = end + 2 * shard->network->stride;

	if (side->parked.first < end)
		unpark(dp, side, end);

	const uint32_t *visiting = agenda->visiting;
	uint32_t count = agenda_take_listed(agenda, side, end);

	if (count > PREFETCH_LEAST_NODES)
		prefetch_list_senders(dp, visiting, count);
	for (uint32_t i = 0; i < count; i++) {
		if (count > PREFETCH_LEAST_NODES)
			prefetch_nodes(dp, visiting + i, count - i);
		dp->node = visiting[i];

		ps_t next = dp->node < n_hosts ? host_visit(shard, end) : switch_visit(shard, end);

		datapath_flush_batch(dp);
		if (next < soon) {
			agenda_list(agenda, dp->node, next);
			side->next = ps_min(side->next, next);
		} else if (next != PS_NEVER) {
			agenda_park(agenda, dp->node, next);
		}
	}
	dp->node = TOPO_NONE;
	datapath_flush(dp);
	side->next = ps_min(side->next, side->parked.first);
}

/* Senders do not note when each thing that they hand over is due. None is before the lookahead. */
static void expect_arrivals(struct shard *shard, unsigned from, ps_t start)
{
	const struct lookahead *lookahead = &shard->network->lookahead;

	for (unsigned to = 0; to < SIDES; to++) {
		struct side *side = &shard->dp.agenda.sides[to];

		if (lookahead->joined[from][to])
			side->next = ps_min(side->next, start + lookahead->from_to[from][to]);
	}
}

uint64_t shard_run(struct shard *shard, const struct round *round)
{
	struct datapath *dp = &shard->dp;
	struct side *sides = dp->agenda.sides;
	uint64_t work = 0;
	bool due[SIDES];

	dp->round_start = ps_min(round->starts[0], round->starts[1]);
	dp->window_end = round->window_end;
	for (unsigned i = 0; i < SIDES; i++) {
		due[i] = round->starts[i] < round->ends[i];
		sides[i].next = due[i] ? PS_NEVER : sides[i].next;
	}
	for (unsigned i = 0; i < SIDES; i++) {
		if (!due[i])
			continue;
		dp->handed_over = 0;
		timeline_focus(&dp->tally.timeline, round->starts[i], round->ends[i]);
		run_side(shard, &sides[i], round->ends[i]);
		if (dp->handed_over)
			expect_arrivals(shard, i, round->starts[i]);
		work += dp->handed_over;
	}
	shard->has_run = true;
	return work;
}

bool shard_failed(const struct shard *shard)
{
	const struct datapath *dp = &shard->dp;

	return shard->failed | shard->objects.failed | dp->agenda.failed |
	       dp->agenda.memory.failed | dp->tally.failed | dp->tally.timeline.failed;
}

void shard_lower_next(const struct shard *shard, ps_t next[SIDES])
{
	for (unsigned i = 0; i < SIDES; i++)
		next[i] = ps_min(next[i], shard->dp.agenda.sides[i].next);
}

posting_list *shard_outbox(struct shard *shard, uint32_t to)
{
	return &shard->dp.agenda.outboxes[to];
}

void shard_accept(struct shard *shard, const struct posting *postings, size_t count)
{
	ps_t soon = shard->dp.round_start + NEAR_STRIDES * shard->network->stride;

	for (size_t i = 0; i < count; i++) {
		datapath_accept(&shard->dp, &postings[i], soon);
		datapath_flush_batch(&shard->dp);
	}
	datapath_flush(&shard->dp);
}
