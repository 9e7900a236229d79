/* Queues and heaps give their items in the order that is the model's rule for ties. */
#include <stdlib.h>

#include "base/random.h"
#include "fabric/core/event.h"
#include "fabric/core/queue.h"
#include "support/suite.h"

static uint64_t draw(uint64_t seed, uint64_t counter, uint64_t bound)
{
	return random_below(random_draw(seed, RANDOM_TEST, 0, counter), bound);
}

/* A hop's `path` is its place in the order of appending. */
static int compare_hops(const void *first, const void *second)
{
	const struct hop *a = first, *b = second;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	if (a->in_port != b->in_port)
		return a->in_port < b->in_port ? -1 : 1;
	return (a->path > b->path) - (a->path < b->path);
}

/* These remove some of a queue's `count` hops from its front, and return how many. */

static size_t take_appended(struct queue *queue, size_t count, size_t batch)
{
	size_t taken = draw(3, batch, count + 1);

	queue_remove(queue, taken, sizeof(struct hop));
	return taken;
}

/* Often none or one is left, with which the queue starts again. */
static size_t take_inserted(struct queue *queue, size_t count, size_t batch,
			    struct slab_cache *memory)
{
	size_t taken = count - draw(3, batch, batch % 2 ? 2 : count + 1);

	queue_remove_hops(queue, (struct hop *)queue_begin(queue) + taken);
	queue_trim(queue, sizeof(struct hop), memory);
	return taken;
}

/* Batches of every size up to past the change of method, while the front is taken. Each is in
 * `runs` runs, so some hops belong far from the tail. */
static void check_order(size_t runs, bool inserts)
{
	static struct hop expected[2500];
	struct slab *slab = slab_create();
	struct slab_cache memory;
	struct queue queue = {0};
	size_t count = 0;
	uint64_t serial = 0;

	ck_assert_ptr_nonnull(slab);
	slab_cache_init(&memory, slab);
	for (size_t batch = 1; batch <= 70; batch++) {
		for (size_t i = 0; i < batch; i++, serial++, count++) {
			expected[count] = (struct hop){.time = batch * 8 + i % (batch / runs + 1) +
							       draw(1, serial, 2),
						       .in_port = (uint32_t)draw(2, serial, 3),
						       .path = serial};
			if (inserts)
				queue_insert_hop(&queue, &expected[count], &memory);
			else
				queue_push_hop(&queue, &expected[count], &memory);
		}
		qsort(expected, count, sizeof(*expected), compare_hops);

		const struct hop *hops = queue_hops(&queue, &memory);

		for (size_t i = 0; i < count; i++)
			if (hops[i].path != expected[i].path)
				ck_abort_msg("hop %zu of batch %zu is out of place", i, batch);
		ck_assert_uint_eq(hops[count].time, PS_NEVER);

		size_t taken = inserts ? take_inserted(&queue, count, batch, &memory)
				       : take_appended(&queue, count, batch);

		count -= taken;
		memmove(expected, expected + taken, count * sizeof(*expected));
	}
	slab_destroy(slab);
}

START_TEST(a_queue_is_ordered_as_qsort_orders_it_and_keeps_ties_as_they_came)
{
	check_order((size_t)_i, false);
}
END_TEST

START_TEST(inserted_hops_are_ordered_as_qsort_orders_them_and_keep_ties_as_they_came)
{
	check_order((size_t)_i, true);
}
END_TEST

static bool in_order(const struct event *a, const struct event *b)
{
	if (a->time != b->time)
		return a->time < b->time;
	return a->rank != b->rank ? a->rank < b->rank : a->value <= b->value;
}

START_TEST(the_heap_gives_its_events_in_order)
{
	struct slab *slab = slab_create();
	struct slab_cache memory;
	struct event_heap heap = EVENT_HEAP_EMPTY;
	struct event before = {0};
	uint64_t sum = 0;

	ck_assert_ptr_nonnull(slab);
	slab_cache_init(&memory, slab);
	for (uint64_t i = 0; i < 500; i++)
		event_heap_push(&heap, (struct event){draw(3, i, 30), draw(4, i, 5), {.value = i}},
				&memory);
	while (heap.first != PS_NEVER) {
		struct event event = event_heap_pop(&heap);

		ck_assert(in_order(&before, &event));
		before = event;
		sum += event.value;
	}
	ck_assert_uint_eq(sum, 499 * 500 / 2);
	slab_destroy(slab);
}
END_TEST

START_TEST(flows_and_fed_frames_are_ranked_job_by_job)
{
	ck_assert(event_rank(EVENT_FED, job_subject(0, 9)) <
		  event_rank(EVENT_READY, job_subject(1, 0)));
	ck_assert(event_rank(EVENT_READY, job_subject(0, 9)) <
		  event_rank(EVENT_FED, job_subject(1, 0)));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_loop_test(
		tests, a_queue_is_ordered_as_qsort_orders_it_and_keeps_ties_as_they_came, 1, 9);
	tcase_add_loop_test(
		tests, inserted_hops_are_ordered_as_qsort_orders_them_and_keep_ties_as_they_came, 1,
		9);
	tcase_add_test(tests, the_heap_gives_its_events_in_order);
	tcase_add_test(tests, flows_and_fed_frames_are_ranked_job_by_job);
}
