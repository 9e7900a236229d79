#include "fabric/core/agenda.h"

bool agenda_init(struct agenda *agenda, struct node *nodes, uint32_t n_nodes, uint32_t shard,
		 uint32_t n_shards, struct slab *memory)
{
	agenda->nodes = nodes;
	agenda->shard = (uint8_t)shard;
	agenda->n_shards = n_shards;
	agenda->visiting = calloc(n_nodes, sizeof(*agenda->visiting));
	agenda->parked_at = calloc(n_nodes, sizeof(*agenda->parked_at));
	agenda->due = calloc(n_nodes, sizeof(*agenda->due));
	agenda->outboxes = memory_aligned(n_shards, sizeof(*agenda->outboxes));
	slab_cache_init(&agenda->memory, memory);
	agenda->n_words = n_nodes / 64 + 1;
	agenda->listed = memory_aligned(agenda->n_words, sizeof(*agenda->listed));
	for (unsigned i = 0; i < SIDES; i++)
		agenda->sides[i] =
			(struct side){.members = calloc(agenda->n_words, sizeof(uint64_t)),
				      .parked = EVENT_HEAP_EMPTY,
				      .next = PS_NEVER};
	if (!agenda->visiting || !agenda->parked_at || !agenda->outboxes || !agenda->listed ||
	    !agenda->due || !agenda->sides[0].members || !agenda->sides[1].members)
		return false;
	for (uint32_t i = 0; i < n_nodes; i++) {
		agenda->due[i] = PS_NEVER;
		agenda->sides[nodes[i].side].members[i / 64] |= (uint64_t)(nodes[i].shard == shard)
								<< i % 64;
	}
	return true;
}

void agenda_clear(struct agenda *agenda)
{
	for (uint32_t i = 0; agenda->outboxes && i < agenda->n_shards; i++)
		free(agenda->outboxes[i].items);
	for (unsigned i = 0; i < SIDES; i++)
		free(agenda->sides[i].members);
	free(agenda->listed);
	free(agenda->due);
	free(agenda->outboxes);
	free(agenda->parked_at);
	free(agenda->visiting);
}

uint32_t agenda_take_listed(struct agenda *agenda, struct side *side, ps_t end)
{
	uint32_t count = 0;
	ps_t next = side->next;

	for (size_t word = 0; word < agenda->n_words; word++) {
		for (uint64_t left = agenda->listed[word] & side->members[word]; left;
		     left &= left - 1) {
			size_t node = word * 64 + (size_t)__builtin_ctzll(left);

			if (agenda->due[node] >= end) {
				next = ps_min(next, agenda->due[node]);
				continue;
			}
			agenda->due[node] = PS_NEVER;
			agenda->listed[word] ^= left & -left;
			agenda->visiting[count++] = (uint32_t)node;
		}
	}
	side->next = next;
	return count;
}

static void park(struct agenda *agenda, unsigned number, struct event entry)
{
	struct side *side = &agenda->sides[number];

	event_heap_push(&side->parked, entry, &agenda->memory);
	side->next = ps_min(side->next, entry.time);
}

void agenda_park(struct agenda *agenda, uint32_t number, ps_t time)
{
	if (agenda->parked_at[number] && agenda->parked_at[number] <= time)
		return;
	agenda->parked_at[number] = time;
	park(agenda, agenda->nodes[number].side, (struct event){time, PARKED_NODE, {number}});
}

void agenda_park_posting(struct agenda *agenda, unsigned side, const struct posting *posting)
{
	struct posting *copy = slab_get(&agenda->memory, sizeof(*copy));

	if (!copy)
		return;
	*copy = *posting;
	park(agenda, side, (struct event){posting->hop.time, PARKED_POSTING, .posting = copy});
}

void agenda_post_event(struct agenda *agenda, uint32_t number, struct event event)
{
	struct node *node = &agenda->nodes[number];
	struct side *side = &agenda->sides[node->side];

	side->next = ps_min(side->next, event.time);
	if (node->shard != agenda->shard) {
		agenda_post(agenda, node->shard,
			    (struct posting){.event = event, number, .kind = POSTING_EVENT});
		return;
	}
	event_heap_push(&node->events, event, &agenda->memory);
	agenda_list(agenda, number, event.time);
}
