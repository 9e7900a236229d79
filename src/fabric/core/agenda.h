/*
 * Which of a shard's nodes have something to do, and what the shard has for other shards.
 *
 * A round visits the listed nodes of a side that may have something due in it. Whoever gives a node
 * something lists it. A node whose next work is far ahead is parked in a heap until then, and one
 * with no work is forgotten.
 */
#pragma once

#include <stdalign.h>

#include "base/array.h"
#include "fabric/core/event.h"
#include "fabric/core/queue.h"
#include "fabric/core/rounds.h"

/* A host or a switch, with the frames and events that it has been sent. Only its own shard touches
 * it during a window. */
struct node {
	alignas(CACHE_LINE) struct queue inbox; /* The frames that it must look at. */
	struct event_heap events;
	uint32_t first_port, n_ports;
	uint8_t shard, side;
	bool in_order; /* Its inbox is filled by one port, and never by postings. */
};

static_assert(sizeof(struct node) == CACHE_LINE, "a visit touches one line");

enum posting_kind {
	POSTING_HOP,	  /* For the node `target`. */
	POSTING_FEEDBACK, /* For one lane of the port `target`. */
	POSTING_EVENT,	  /* For the node `target`. */
};

/* Something that could not be written straight into its queue. The order in which postings are
 * delivered makes no difference. */
struct posting {
	union {
		struct hop hop;
		struct feedback feedback;
		struct event event;
	};
	uint32_t target;
	uint16_t step; /* A hop's port at its node, counted from 1, or 0 for the inbox. */
	uint8_t kind, lane;
};

typedef ARRAY(struct posting) posting_list;

struct side {
	uint64_t *members; /* A bit for each of the shard's nodes that is on this side. */
	/* Nodes by their numbers, and frames on long links as postings. A node's entry may be
	 * stale, which costs one idle visit. */
	struct event_heap parked;
	/* Nothing that this shard holds or has posted for the side is due before this. */
	ps_t next;
};

/* The ranks of the two kinds of entry in `parked`. */
enum {
	PARKED_NODE,
	PARKED_POSTING,
};

struct agenda {
	struct node *nodes;
	uint8_t shard;
	bool failed; /* Memory has run out. */
	struct side sides[SIDES];
	uint64_t *listed; /* A bit for each node that a coming round of its side is to visit. */
	ps_t *due;	  /* By node: it need not be visited before this. PS_NEVER unless listed. */
	size_t n_words;
	uint32_t *visiting;	/* The nodes that a round is going through. */
	ps_t *parked_at;	/* By node: its earliest entry in `parked`, or 0. */
	posting_list *outboxes; /* By shard. */
	uint32_t n_shards;
	struct slab_cache memory; /* For queues and heaps. */
};

/* The agenda starts zeroed, and is to be cleared even if memory runs out. */
bool agenda_init(struct agenda *agenda, struct node *nodes, uint32_t n_nodes, uint32_t shard,
		 uint32_t n_shards, struct slab *memory);
void agenda_clear(struct agenda *agenda);

/* Has a node of this shard visited by the first round of its side that passes `due`. */
static inline void agenda_list(struct agenda *agenda, uint32_t number, ps_t due)
{
	agenda->listed[number / 64] |= UINT64_C(1) << number % 64;
	agenda->due[number] = ps_min(agenda->due[number], due);
}

/* Moves a side's listed nodes that are due before `end` to `visiting`, in the order of their
 * numbers and so of their memory. Returns how many they are. The rest lower the side's `next`. */
uint32_t agenda_take_listed(struct agenda *agenda, struct side *side, ps_t end);

/* Has a node of this shard visited at `time`, and not before. */
void agenda_park(struct agenda *agenda, uint32_t number, ps_t time);

/* Keeps a frame from its queue until the round in which it is due. A long link's frames would
 * otherwise lie in the way of every frame that comes sooner by a short one. */
void agenda_park_posting(struct agenda *agenda, unsigned side, const struct posting *posting);

/* Returns the posting's place in the shard's outbox. If memory runs out the posting is lost, and
 * the agenda has failed. */
static inline struct posting *agenda_post(struct agenda *agenda, uint32_t shard,
					  struct posting posting)
{
	posting_list *outbox = &agenda->outboxes[shard];

	if (array_push(outbox, posting))
		return &outbox->items[outbox->count - 1];
	agenda->failed = true;
	return (struct posting *)agenda->memory.scrap;
}

/* Gives an event to any node. During a round, it must come after the round. */
void agenda_post_event(struct agenda *agenda, uint32_t number, struct event event);
