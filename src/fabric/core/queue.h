/*
 * A queue of hops or of feedback: a flat array in order of time.
 *
 * Several senders write to one queue, each in its own order of time, and each a round's worth at
 * once. There are two ways to do so, and a queue keeps to one. Appending reads nothing, and the
 * owner orders what is new when it reads the queue. Inserting suits a lane's hops, of which a round
 * brings few and most in order. Whatever the owner has taken is earlier than anything still to
 * come, since a round never passes the time at which another node could reach it.
 */
#pragma once

#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "fabric/core/hop.h"
#include "fabric/core/slab.h"

/* Empty when zeroed. Its places are offsets in bytes, which spares a shift at every use. */
struct queue {
	char *items;
	uint32_t head, tail;
	/* The items before this are in order. Inserting leaves it at QUEUE_IN_ORDER if it can. */
	uint32_t ordered;
	uint32_t limit; /* For the tail. The array has room for one more item, the sentinel. */
};

#define QUEUE_IN_ORDER UINT32_MAX

/* Above this many new items, sorting them is quicker than inserting each. */
#define QUEUE_MOST_INSERTED 20

/* About as many cache lines as a round takes hops from one link. */
#define QUEUE_ROUND_LINES 4

/* The smallest array has room for this many items, with the sentinel. */
#define QUEUE_LEAST_ITEMS 8

/* Makes room at the tail. Returns false if memory runs out. */
COLD bool queue_make_room(struct queue *queue, size_t size, struct slab_cache *memory);

/* Frees the array, and leaves the queue empty. */
void queue_release(struct queue *queue, size_t size, struct slab_cache *memory);

/* Orders any number of new items, and keeps the order of those that tie. */
void queue_sort_hops(struct queue *queue, struct slab_cache *memory);
void queue_sort_feedback(struct queue *queue, struct slab_cache *memory);

/* The slow half of queue_insert_hop(). */
void queue_place_hop(struct queue *queue, const struct hop *hop, struct slab_cache *memory);

static inline void *queue_begin(const struct queue *queue)
{
	return queue->items + queue->head;
}

static inline void *queue_end(const struct queue *queue)
{
	return queue->items + queue->tail;
}

static inline uint32_t queue_count(const struct queue *queue, size_t size)
{
	return (uint32_t)((queue->tail - queue->head) / size);
}

static inline bool queue_is_empty(const struct queue *queue)
{
	return queue->tail == queue->head;
}

/* Has an empty queue give back what a burst made it take. */
static ALWAYS_INLINE void queue_trim(struct queue *queue, size_t size, struct slab_cache *memory)
{
	/* One test, as either of two would often be mispredicted. */
	if (__builtin_expect((queue->limit & -(uint32_t)queue_is_empty(queue)) >
				     QUEUE_LEAST_ITEMS * size,
			     0))
		queue_release(queue, size, memory);
}

static ALWAYS_INLINE void queue_prefetch_tail(const struct queue *queue)
{
	memory_prefetch(queue_end(queue));
}

/* Starts to fetch what queue_insert_hop() reads and writes. */
static ALWAYS_INLINE void queue_prefetch_insertion(const struct queue *queue)
{
	const struct queue at = *queue;

	memory_prefetch(at.items + (MAX(at.tail, sizeof(struct hop)) - sizeof(struct hop)));
	queue_prefetch_tail(&at);
}

/* Starts to fetch some lines of a queue, from `skipped` bytes after its front. None is past the
 * tail: a line that is fetched and not used costs about as much as one that is waited for. */
static ALWAYS_INLINE void queue_prefetch_part(const struct queue *queue, size_t skipped,
					      unsigned lines)
{
	const struct queue at = *queue;

	memory_prefetch(at.items + at.head + skipped);
	for (size_t i = 1; i < lines; i++)
		memory_prefetch(at.items + MIN(at.head + skipped + i * CACHE_LINE, at.tail));
}

/* Starts to fetch a queue's first lines, and its tail. */
static ALWAYS_INLINE void queue_prefetch(const struct queue *queue, unsigned lines)
{
	queue_prefetch_part(queue, 0, lines);
	queue_prefetch_tail(queue);
}

/* Both kinds of item begin with a time, and a number that settles ties. */
static ALWAYS_INLINE unsigned __int128 queue_key(const char *item)
{
	ps_t time;
	uint32_t order;

	memcpy(&time, item, sizeof(time));
	memcpy(&order, item + sizeof(time), sizeof(order));
	return (unsigned __int128)time << 64 | order;
}

/* Returns where to write the new item. If memory runs out the item is lost, and `memory` has
 * failed. */
static ALWAYS_INLINE void *queue_append(struct queue *queue, size_t size, struct slab_cache *memory)
{
	if (__builtin_expect(queue->tail == queue->limit, 0) &&
	    !queue_make_room(queue, size, memory))
		return memory->scrap;

	void *item = queue_end(queue);

	queue->tail += size;
	return item;
}

static ALWAYS_INLINE void queue_insert_hop(struct queue *queue, const struct hop *hop,
					   struct slab_cache *memory)
{
	uint32_t tail = queue->tail;
	struct hop *end = queue_end(queue);

	if (__builtin_expect(!tail || tail == queue->limit ||
				     queue_key((const char *)hop) < queue_key((char *)(end - 1)),
			     0)) {
		queue_place_hop(queue, hop, memory);
		return;
	}
	queue->tail = tail + sizeof(*hop);
	*end = *hop;
}

/* Puts each item from `item` until `end` in its place among those from `first` on. */
static ALWAYS_INLINE void insertion_sort(const char *first, char *item, const char *end,
					 size_t size)
{
	for (item += item == first ? size : 0; item < end; item += size) {
		unsigned __int128 key = queue_key(item);
		char saved[sizeof(struct hop)], *place = item;

		if (key >= queue_key(item - size))
			continue;
		memcpy(saved, item, size);
		do {
			memcpy(place, place - size, size);
			place -= size;
		} while (place > first && key < queue_key(place - size));
		memcpy(place, saved, size);
	}
}

static ALWAYS_INLINE void queue_order(struct queue *queue, size_t size, struct slab_cache *memory)
{
	if (queue->ordered >= queue->tail)
		return;
	if (__builtin_expect(queue->tail - queue->ordered <= QUEUE_MOST_INSERTED * size, 1))
		insertion_sort(queue_begin(queue), queue->items + queue->ordered, queue_end(queue),
			       size);
	else if (size == sizeof(struct hop))
		queue_sort_hops(queue, memory);
	else
		queue_sort_feedback(queue, memory);
	queue->ordered = queue->tail;
}

/* For a queue to which one sender appends, which is therefore in order. */
static ALWAYS_INLINE void queue_assume_order(struct queue *queue)
{
	queue->ordered = queue->tail;
}

/* Ends a queue that has an array with a sentinel, whose time is PS_NEVER. Returns its front. */
static ALWAYS_INLINE void *queue_front(struct queue *queue)
{
	*(ps_t *)queue_end(queue) = PS_NEVER;
	return queue_begin(queue);
}

/* Removes items from the front. An empty queue starts again, so that it stays in few cache lines.
 */
static ALWAYS_INLINE void queue_remove(struct queue *queue, size_t count, size_t size)
{
	uint32_t head = queue->head + (uint32_t)(count * size),
		 kept = -(uint32_t)(head != queue->tail);

	queue->head = head & kept;
	queue->ordered &= kept;
	queue->tail &= kept;
}

/* Removes all but the first items of an ordered queue. */
static inline void queue_keep_front(struct queue *queue, size_t count, size_t size)
{
	queue->ordered = queue->tail = queue->head + (uint32_t)(count * size);
}

static ALWAYS_INLINE void queue_empty_out(struct queue *queue)
{
	queue->head = queue->tail = queue->ordered = 0;
}

/* As queue_remove(), for an ordered queue of inserted hops whose new front is given. If no more
 * than one is left it starts again, with its last hop first in the array for the next to be
 * compared with. */
static ALWAYS_INLINE void queue_remove_hops(struct queue *queue, const struct hop *front)
{
	const struct hop *end = queue_end(queue);
	uint32_t left = (uint32_t)((const char *)end - (const char *)front);
	uint32_t last = (queue->tail - sizeof(*front)) & -(uint32_t)(left > sizeof(*front));
	uint32_t tail = last + sizeof(*front);

	*(struct hop *)(queue->items + last) = end[-1];
	queue->head = tail - left;
	queue->tail = tail;
	queue->ordered = QUEUE_IN_ORDER;
}

static ALWAYS_INLINE void queue_push_hop(struct queue *queue, const struct hop *hop,
					 struct slab_cache *memory)
{
	*(struct hop *)queue_append(queue, sizeof(*hop), memory) = *hop;
}

static ALWAYS_INLINE void queue_push_feedback(struct queue *queue, struct feedback feedback,
					      struct slab_cache *memory)
{
	*(struct feedback *)queue_append(queue, sizeof(feedback), memory) = feedback;
}

/* These order the queue and return its front. A sentinel follows the last item, and is all that an
 * empty queue has. The pointer lasts until something is appended. */
static ALWAYS_INLINE const struct hop *queue_hops(struct queue *queue, struct slab_cache *memory)
{
	static const struct hop sentinel = {.time = PS_NEVER};

	if (queue_is_empty(queue))
		return &sentinel;
	queue_order(queue, sizeof(struct hop), memory);
	return queue_front(queue);
}

static ALWAYS_INLINE const struct feedback *queue_feedback(struct queue *queue,
							   struct slab_cache *memory)
{
	static const struct feedback sentinel = {.time = PS_NEVER};

	if (queue_is_empty(queue))
		return &sentinel;
	queue_order(queue, sizeof(struct feedback), memory);
	return queue_front(queue);
}
