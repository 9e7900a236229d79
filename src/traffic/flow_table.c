#include "traffic/flow_table.h"

#include <stdlib.h>

#include "base/memory.h"

#define MAX_FRAGMENTS_KEPT 4096
#define PERIODS_PER_FLOW 64
#define FLOWS_WITH_PERIODS (ACTIVE_PERIODS_BUDGET / PERIODS_PER_FLOW)

void flow_table_clear(struct flow_table *table)
{
	key_table_clear(&table->keys);
	key_table_clear(&table->inner_keys);
	free(table->inner_connections.items);
	free(table->furthest.items);
	free(table->flows.items);
	free(table->fragments.items);
	for (size_t i = 0; i < table->periods.count; i++)
		free(table->periods.items[i].list.items);
	free(table->periods.items);
	*table = (struct flow_table){0};
}

void flow_table_search(const struct flow_table *table, const struct flow_key *key, uint32_t scope,
		       struct flow_search *search)
{
	search->tuple = (struct scoped_key){*key, scope};
	search->tuple.key.flow_label = 0;
	search->tuple.key.qp = 0;
	search->guess = key_table_guess(&table->keys, &search->tuple);
	if (search->guess != KEY_TABLE_NONE) {
		memory_prefetch(&table->flows.items[search->guess].last_offered);
		memory_prefetch(&table->flows.items[search->guess].dst);
	}
	if (search->guess < table->periods.count)
		memory_prefetch(&table->periods.items[search->guess]);
}

uint32_t flow_table_find(struct flow_table *table, const struct flow_search *search)
{
	uint32_t number = key_table_confirm(&table->keys, &search->tuple, search->guess);

	if (number != KEY_TABLE_NONE)
		return number;
	number = (uint32_t)table->flows.count;
	if (!array_reserve(&table->flows, number + 1U) ||
	    (number < FLOWS_WITH_PERIODS &&
	     !array_push(&table->periods, (struct active_periods){0})) ||
	    !key_table_add(&table->keys, &search->tuple))
		return KEY_TABLE_NONE;
	table->flows.items[table->flows.count++] = (struct seen_flow){0};
	return number;
}

static uint32_t add_connection(struct flow_table *table)
{
	return array_push(&table->furthest, 0) ? (uint32_t)table->furthest.count - 1
					       : KEY_TABLE_NONE;
}

static uint32_t find_inner(struct flow_table *table, uint32_t flow, const struct flow_key *key)
{
	struct scoped_key inner = {*key, flow};

	inner.key.flow_label = 0;

	uint32_t found = key_table_find(&table->inner_keys, &inner);

	if (found != KEY_TABLE_NONE)
		return table->inner_connections.items[found];
	found = add_connection(table);
	return array_push(&table->inner_connections, found) &&
			       key_table_add(&table->inner_keys, &inner)
		       ? found
		       : KEY_TABLE_NONE;
}

uint32_t flow_table_connection(struct flow_table *table, uint32_t number,
			       const struct headers *headers)
{
	struct seen_flow *flow = &table->flows.items[number];

	if (!flow->sent) {
		flow->qp = headers->key.qp;
		flow->connection = add_connection(table);
	}
	if (headers->deeper_kind & DEEPER_TUNNEL)
		return find_inner(table, number, &headers->deeper);
	return headers->key.qp == flow->qp ? flow->connection
					   : find_inner(table, number, &headers->key);
}

/* What the delivery of the flow's next frame will read. */
static void prefetch_delivery(const struct flow_table *table, uint32_t number)
{
	memory_prefetch(&table->furthest.items[table->flows.items[number].connection]);
	if (number < table->periods.count)
		active_periods_prefetch(&table->periods.items[number]);
}

uint64_t flow_table_send(struct flow_table *table, uint32_t number, uint32_t length, wide_ps ready,
			 wide_ps timestamp)
{
	struct seen_flow *flow = &table->flows.items[number];

	prefetch_delivery(table, number);
	if (!flow->sent)
		flow->start = ready;
	flow->last_offered = timestamp > flow->start ? timestamp : flow->start;
	flow->bytes += length;
	return flow->sent++;
}

void flow_table_deliver(struct flow_table *table, uint32_t number, uint32_t connection,
			uint64_t sequence, wide_ps at)
{
	struct seen_flow *flow = &table->flows.items[number];

	flow->delivered++;
	flow->last_arrival = at;
	if (sequence < table->furthest.items[connection])
		table->reordered++;
	else
		table->furthest.items[connection] = sequence;
}

void flow_table_note_period(struct flow_table *table, uint32_t number, wide_ps ready, wide_ps end,
			    uint32_t length)
{
	if (number < table->periods.count)
		active_periods_add(&table->periods.items[number], PERIODS_PER_FLOW, ready, end,
				   length);
}

bool flow_table_note_fragment(struct flow_table *table, uint32_t number,
			      const struct headers *headers)
{
	const struct seen_flow *flow = &table->flows.items[number];

	return !(headers->deeper_kind & DEEPER_FRAGMENT) ||
	       table->fragments.count == MAX_FRAGMENTS_KEPT ||
	       array_push(&table->fragments,
			  (struct first_fragment){*headers, flow->src, flow->dst});
}

void flow_table_record(const struct flow_table *table, uint32_t number, struct flow_record *record)
{
	const struct seen_flow *flow = &table->flows.items[number];

	*record = (struct flow_record){
		.start = flow->start,
		.end = flow->delivered == flow->sent ? flow->last_arrival : WIDE_NEVER,
		.bytes = flow->bytes,
		.frames = flow->sent,
		.key = &table->keys.keys.items[number].key,
		.offered_ps = (double)(flow->last_offered - flow->start),
		.src = flow->src,
		.dst = flow->dst,
		.sport = table->keys.keys.items[number].key.sport,
		.fed = true,
		.pauses_omitted = number >= table->periods.count ||
				  table->periods.items[number].ignored_pause,
	};
	if (number < table->periods.count) {
		record->periods = table->periods.items[number].list.items;
		record->n_periods = (uint32_t)table->periods.items[number].list.count;
	}
}
