/*
 * A queue of hops or of feedback: a flat array that is ordered only when it is read.
 *
 * Several senders append to one queue, each in its own order of time, and each a round's worth at
 * once. Appending reads nothing, so a sender never waits for another port's memory. The owner then
 * orders what is new. Whatever it has taken is earlier than anything still to come, since a round
 * never passes the time at which another node could reach it.
 */
#pragma once

#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "fabric/core/hop.h"
#include "fabric/core/slab.h"

/* Empty when zeroed. Items from `head` to `ordered` are in order, and those up to `tail` are new.
 */
struct queue {
	void *items;
	uint32_t head, ordered, tail;
	uint32_t capacity; /* The array has room for one more, which is the sentinel's. */
};

/* Above this many new items, sorting them is quicker than inserting each. */
#define QUEUE_MOST_INSERTED 20

/* The size of the smallest array. */
#define QUEUE_LEAST_BYTES ((size_t)256)

/* Makes room at the tail. Returns false if memory runs out. */
COLD bool queue_make_room(struct queue *queue, size_t size, struct slab_cache *memory);

/* Frees the array of an empty queue. */
void queue_release(struct queue *queue, size_t size, struct slab_cache *memory);

/* Orders any number of new items, and keeps the order of those that tie. */
void queue_sort_hops(struct queue *queue, struct slab_cache *memory);
void queue_sort_feedback(struct queue *queue, struct slab_cache *memory);

static inline uint32_t queue_count(const struct queue *queue)
{
	return queue->tail - queue->head;
}

static inline bool queue_is_empty(const struct queue *queue)
{
	return queue->tail == queue->head;
}

/* Has an empty queue give back what a burst made it take. */
static ALWAYS_INLINE void queue_trim(struct queue *queue, size_t size, struct slab_cache *memory)
{
	if (__builtin_expect(queue->capacity * size > QUEUE_LEAST_BYTES && !queue->tail, 0))
		queue_release(queue, size, memory);
}

/* Starts to fetch an item, or the room at the tail if that comes sooner. A line that is fetched and
 * not used costs about as much as one that is waited for. */
static ALWAYS_INLINE void queue_prefetch_item(const struct queue *queue, uint32_t index,
					      size_t size)
{
	memory_prefetch((const char *)queue->items + MIN(index, queue->tail) * size);
}

static ALWAYS_INLINE void queue_prefetch_tail(const struct queue *queue, size_t size)
{
	queue_prefetch_item(queue, queue->tail, size);
}

/* Starts to fetch the front of a queue, and what is new in it: about as much as a round takes. */
static ALWAYS_INLINE void queue_prefetch(const struct queue *queue, size_t size)
{
	const struct queue at = *queue;
	uint32_t in_a_line = (uint32_t)(CACHE_LINE / size);

	memory_prefetch((const char *)at.items + at.head * size);
	queue_prefetch_tail(&at, size);
	if (size < sizeof(struct hop))
		return;
	for (uint32_t i = 1; i < 4; i++)
		queue_prefetch_item(&at, at.head + i * in_a_line, size);
	for (uint32_t i = 0; i < 3; i++)
		queue_prefetch_item(&at, at.ordered - 1 + i * in_a_line, size);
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
	if (__builtin_expect(queue->tail == queue->capacity, 0) &&
	    !queue_make_room(queue, size, memory))
		return memory->scrap;
	return (char *)queue->items + queue->tail++ * size;
}

/* Puts each item from `item` until `end` in its place among those from `first` on. */
static ALWAYS_INLINE void queue_insert(const char *first, char *item, const char *end, size_t size)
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
	if (queue->ordered == queue->tail)
		return;
	if (__builtin_expect(queue->tail - queue->ordered <= QUEUE_MOST_INSERTED, 1))
		queue_insert((char *)queue->items + queue->head * size,
			     (char *)queue->items + queue->ordered * size,
			     (char *)queue->items + queue->tail * size, size);
	else if (size == sizeof(struct hop))
		queue_sort_hops(queue, memory);
	else
		queue_sort_feedback(queue, memory);
	queue->ordered = queue->tail;
}

/* Ends a queue that has an array with a sentinel, whose time is PS_NEVER. Returns its front. */
static ALWAYS_INLINE void *queue_front(struct queue *queue, size_t size)
{
	*(ps_t *)((char *)queue->items + queue->tail * size) = PS_NEVER;
	return (char *)queue->items + queue->head * size;
}

/* Removes items from the front. An empty queue starts again, so that it stays in few cache lines.
 */
static ALWAYS_INLINE void queue_remove(struct queue *queue, uint32_t count)
{
	uint32_t head = queue->head + count, kept = -(uint32_t)(head != queue->tail);

	queue->head = head & kept;
	queue->ordered &= kept;
	queue->tail &= kept;
}

/* As queue_remove(), for an ordered queue whose new front is given. If just one hop is left, the
 * queue starts again too. It is left with no sentinel. */
static ALWAYS_INLINE void queue_remove_hops(struct queue *queue, const struct hop *front)
{
	struct hop *items = queue->items;
	uint32_t head = (uint32_t)(front - items), left = queue->tail - head;

	head &= -(uint32_t)(left > 1);
	items[head] = *front;
	queue->head = head;
	queue->ordered = queue->tail = head + left;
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
	return queue_front(queue, sizeof(struct hop));
}

static ALWAYS_INLINE const struct feedback *queue_feedback(struct queue *queue,
							   struct slab_cache *memory)
{
	static const struct feedback sentinel = {.time = PS_NEVER};

	if (queue_is_empty(queue))
		return &sentinel;
	queue_order(queue, sizeof(struct feedback), memory);
	return queue_front(queue, sizeof(struct feedback));
}
