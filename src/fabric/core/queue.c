#include "fabric/core/queue.h"

/* What offsets of 32 bits can reach: over 100 million hops. */
#define MOST_BYTES ((size_t)1 << 32)

/* Past this many pairs that share a bucket, for each item, merging is quicker than inserting. */
#define MOST_PAIRS 12

/* The earliest and the latest time of some items. */
struct span {
	ps_t first, last;
};

static_assert(offsetof(struct hop, in_port) == sizeof(ps_t) &&
		      offsetof(struct feedback, order) == sizeof(ps_t),
	      "queue_key() reads either");

/* The items move to the start of an array that they fill at most four fifths of. So an array also
 * shrinks again after a burst. */
bool queue_make_room(struct queue *queue, size_t size, struct slab_cache *memory)
{
	size_t used = queue->tail - queue->head, bytes = QUEUE_LEAST_ITEMS * size;
	size_t old_bytes = queue->items ? queue->limit + size : 0;
	char *old = queue->items;

	while (4 * bytes < 5 * (used + 2 * size))
		bytes *= 2;
	if (2 * bytes == old_bytes)
		bytes = old_bytes;

	char *items = bytes == old_bytes    ? old
		      : bytes <= MOST_BYTES ? slab_get(memory, bytes)
					    : NULL;

	if (!items) {
		memory->failed = true;
		return false;
	}
	if (old)
		memmove(items, old + queue->head, used);
	if (old && items != old)
		slab_put(memory, old, old_bytes);
	*queue = (struct queue){
		.items = items,
		.tail = (uint32_t)used,
		.ordered = queue->ordered == QUEUE_IN_ORDER ? QUEUE_IN_ORDER
							    : queue->ordered - queue->head,
		.limit = (uint32_t)(bytes - size),
	};
	return true;
}

void queue_release(struct queue *queue, size_t size, struct slab_cache *memory)
{
	if (queue->items)
		slab_put(memory, queue->items, queue->limit + size);
	*queue = (struct queue){0};
}

/* A hop is moved at most QUEUE_MOST_INSERTED places. If that may not be enough, the queue is out of
 * order from there on: later hops are only appended, and its owner sorts them all at once. */
NEVER_INLINE void queue_place_hop(struct queue *queue, const struct hop *hop,
				  struct slab_cache *memory)
{
	if (queue->tail == queue->limit && !queue_make_room(queue, sizeof(*hop), memory))
		return;

	struct hop *first = queue_begin(queue), *place = queue_end(queue);
	unsigned __int128 key = queue_key((const char *)hop);

	if (queue->ordered >= queue->tail) {
		const struct hop *furthest = place - MIN(place - first, QUEUE_MOST_INSERTED);

		for (; place > furthest && key < queue_key((const char *)(place - 1)); place--)
			*place = place[-1];
		queue->ordered = place > first && place == furthest
					 ? (uint32_t)((char *)place - queue->items)
					 : QUEUE_IN_ORDER;
	}
	*place = *hop;
	queue->tail += sizeof(*hop);
}

/* The end of the ascending run that starts at `item`. */
static ALWAYS_INLINE const char *run_end(const char *item, const char *end, size_t size)
{
	for (item += size; item < end && queue_key(item) >= queue_key(item - size);)
		item += size;
	return item;
}

static ALWAYS_INLINE void merge_two(const char *left, const char *middle, const char *end, char *to,
				    size_t size)
{
	const char *right = middle;

	for (; left < middle && right < end; to += size) {
		size_t from_right = -(size_t)(queue_key(right) < queue_key(left));

		memcpy(to, left + ((size_t)(right - left) & from_right), size);
		right += size & from_right;
		left += size & ~from_right;
	}
	memcpy(to, left < middle ? left : right, (size_t)(middle - left + (end - right)));
}

/* A natural merge sort: each sender's items are one ascending run already. `ends` has room for the
 * end of every run, as an offset. Returns whichever of the two arrays holds the result. */
static ALWAYS_INLINE char *merge_runs(char *from, char *to, size_t bytes, size_t *ends, size_t size)
{
	size_t runs = 0;

	for (const char *item = from; item < from + bytes; runs++) {
		item = run_end(item, from + bytes, size);
		ends[runs] = (size_t)(item - from);
	}
	for (; runs > 1; runs = (runs + 1) / 2) {
		char *merged = to;

		for (size_t i = 0, start = 0; i < runs; i += 2) {
			size_t end = ends[i + (i + 1 < runs)];

			merge_two(from + start, from + ends[i], from + end, to + start, size);
			start = ends[i / 2] = end;
		}
		to = from;
		from = merged;
	}
	return from;
}

static ALWAYS_INLINE ps_t time_of(const char *item)
{
	return (ps_t)(queue_key(item) >> 64);
}

/* Deals items into buckets of equal time, at most two for each item, after which few are out of
 * place. `starts` has room for a number for each bucket. Returns false, with nothing dealt, if too
 * many would share a bucket. */
static ALWAYS_INLINE bool deal(const char *from, char *to, size_t count, struct span span,
			       uint32_t *starts, size_t size)
{
	unsigned shift = 64 - (unsigned)__builtin_clzll((span.last - span.first) / (2 * count) | 1);
	size_t n_buckets = ((span.last - span.first) >> shift) + 1;
	const char *end = from + count * size;
	uint64_t pairs = 0;

	memset(starts, 0, n_buckets * sizeof(*starts));
	for (const char *item = from; item < end; item += size)
		pairs += starts[(time_of(item) - span.first) >> shift]++;
	if (pairs > MOST_PAIRS * count)
		return false;
	for (uint32_t i = 0, start = 0; i < n_buckets; i++) {
		start += starts[i];
		starts[i] = start - starts[i];
	}
	for (const char *item = from; item < end; item += size)
		memcpy(to + starts[(time_of(item) - span.first) >> shift]++ * size, item, size);
	return true;
}

static ALWAYS_INLINE void sort_new(struct queue *queue, size_t size, struct slab_cache *memory)
{
	char *head = queue_begin(queue), *end = queue_end(queue);
	char *first = queue->items + queue->ordered;

	/* So it is where one sender has sent them all. */
	if (run_end(first > head ? first - size : first, end, size) == end)
		return;

	struct span span = {PS_NEVER, first > head ? time_of(first - size) : 0};

	for (const char *item = first; item < end; item += size)
		span = (struct span){ps_min(span.first, time_of(item)),
				     ps_max(span.last, time_of(item))};
	/* Older items are sorted again only as far back as the earliest new one belongs. */
	while (first > head && time_of(first - size) >= span.first)
		first -= size;

	/* After the items, each has room for the end of one run or the starts of two buckets. */
	size_t bytes = (size_t)(end - first), room = bytes + bytes / size * sizeof(size_t);
	char *scratch = slab_get(memory, room), *sorted = scratch;

	if (!scratch)
		return;
	if (deal(first, scratch, bytes / size, span, (uint32_t *)(scratch + bytes), size))
		insertion_sort(scratch, scratch, scratch + bytes, size);
	else
		sorted = merge_runs(first, scratch, bytes, (size_t *)(scratch + bytes), size);
	if (sorted == scratch)
		memcpy(first, scratch, bytes);
	slab_put(memory, scratch, room);
}

void queue_sort_hops(struct queue *queue, struct slab_cache *memory)
{
	sort_new(queue, sizeof(struct hop), memory);
}

void queue_sort_feedback(struct queue *queue, struct slab_cache *memory)
{
	sort_new(queue, sizeof(struct feedback), memory);
}
