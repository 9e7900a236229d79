#include "fabric/stats/timeline.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define FIRST_INTERVAL (10 * PS_PER_NS)
#define FIRST_ROWS 16

#define NO_TIME ((struct time_range){PS_NEVER, 0})

/* The most rows that a report has, if no interval was asked for and if one was. */
#define USUAL_ROWS 400
#define MOST_ROWS 100000

static uint32_t report_rows(const struct timeline *timeline)
{
	return timeline->asked ? MOST_ROWS : USUAL_ROWS;
}

static void lose_focus(struct timeline *timeline)
{
	timeline->present_row = timeline->focus = NO_TIME;
	timeline->refocus_at = 0;
}

/* To be called when the rows, the interval or the epoch have changed. The magic number is exact for
 * times below 2^63: see Granlund and Montgomery, "Division by Invariant Integers". */
static void set_interval(struct timeline *timeline, ps_t interval)
{
	bool early = timeline->epoch < 0;
	wide_ps first_row = early ? 0 : (wide_ps)timeline->epoch / interval;
	__int128 end = (__int128)timeline->n_rows * interval - timeline->epoch;

	lose_focus(timeline);
	timeline->interval = interval;
	timeline->shift = interval > 1 ? 64 - (unsigned)__builtin_clzll(interval - 1) : 0;
	timeline->magic = (uint64_t)(((wide_ps)1 << (63 + timeline->shift)) / interval + 1);
	timeline->skew = (ps_t)(early ? timeline->epoch : timeline->epoch % interval);
	timeline->end = end <= 0 ? 0 : end < PS_NEVER ? (ps_t)end : PS_NEVER;
	timeline->origin = end > 0 ? (size_t)first_row : 0;
}

bool timeline_init(struct timeline *timeline, uint32_t n_stages, ps_t asked)
{
	/* One more, for the links that are in no stage. */
	*timeline =
		(struct timeline){.n_stages = n_stages + 1, .n_rows = FIRST_ROWS, .asked = asked};
	timeline->present = timeline->cells =
		calloc(timeline->n_stages * FIRST_ROWS, sizeof(*timeline->cells));
	if (timeline->cells)
		set_interval(timeline, asked ? asked : FIRST_INTERVAL);
	return timeline->cells;
}

void timeline_clear(struct timeline *timeline)
{
	free(timeline->cells);
}

void timeline_restart(struct timeline *timeline, __int128 epoch)
{
	memset(timeline->cells, 0,
	       timeline->n_stages * timeline->n_rows * sizeof(*timeline->cells));
	timeline->epoch = epoch;
	set_interval(timeline, timeline->asked ? timeline->asked : FIRST_INTERVAL);
}

void timeline_move_epoch(struct timeline *timeline, wide_ps by)
{
	for (size_t i = 0; i < timeline->n_stages * timeline->n_rows; i++)
		timeline->cells[i].since -= timeline->cells[i].sending * (ps_t)by;
	timeline->epoch += (__int128)by;
	set_interval(timeline, timeline->interval);
}

static void add_cell(struct timeline_cell *sum, struct timeline_cell cell)
{
	sum->delivered += cell.delivered;
	sum->queued += cell.queued;
	sum->sending += cell.sending;
	sum->since += cell.since;
}

static void merge_pairs(struct timeline *timeline)
{
	for (size_t stage = 0; stage < timeline->n_stages; stage++) {
		struct timeline_cell *cells = timeline->cells + stage * timeline->n_rows;

		for (size_t row = 1; row < timeline->n_rows; row++) {
			add_cell(&cells[row / 2], cells[row]);
			cells[row] = (struct timeline_cell){0};
		}
	}
	set_interval(timeline, timeline->interval * 2);
}

static bool add_rows(struct timeline *timeline)
{
	size_t rows = timeline->n_rows;
	struct timeline_cell *cells = calloc(2 * rows * timeline->n_stages, sizeof(*cells));

	if (!cells)
		return false;
	for (size_t stage = 0; stage < timeline->n_stages; stage++)
		memcpy(cells + stage * 2 * rows, timeline->cells + stage * rows,
		       rows * sizeof(*cells));
	free(timeline->cells);
	timeline->present = timeline->cells = cells;
	timeline->n_rows *= 2;
	set_interval(timeline, timeline->interval);
	return true;
}

/* Adds or merges rows until one holds `time`. Without memory for more, those that there are go on
 * being merged. */
static void cover(struct timeline *timeline, ps_t time)
{
	while (time >= timeline->end) {
		if (timeline->n_rows > report_rows(timeline) || timeline->failed)
			merge_pairs(timeline);
		else
			timeline->failed = !add_rows(timeline);
	}
}

static uint64_t index_of(const struct timeline *timeline, ps_t time)
{
	return (uint64_t)((wide_ps)timeline->magic * (2 * (time + timeline->skew)) >> 64) >>
	       timeline->shift;
}

/* The cell of a time that is covered. It lasts until more is covered. */
static struct timeline_cell *cell_of(const struct timeline *timeline, size_t stage, ps_t time)
{
	return &timeline->cells[stage * timeline->n_rows + timeline->origin +
				index_of(timeline, time)];
}

/* How long after its row's start a time is. */
static ps_t into_row(const struct timeline *timeline, ps_t time)
{
	return time + timeline->skew - index_of(timeline, time) * timeline->interval;
}

void timeline_queue(struct timeline *timeline, ps_t time, int64_t bytes)
{
	cover(timeline, time);
	cell_of(timeline, 0, time)->queued += (uint64_t)bytes;
}

void timeline_send(struct timeline *timeline, size_t stage, ps_t start, ps_t end, uint64_t dequeued)
{
	cover(timeline, end);
	timeline_book_send(cell_of(timeline, stage, start), cell_of(timeline, stage, end), start,
			   end, dequeued);
}

/* A row may start before the epoch, where its start wraps. */
static struct time_range range_of(ps_t start, ps_t length)
{
	return (struct time_range){start + length < start ? 0 : start, start + length};
}

/* The multiplication is exact while the span times the interval is within 2 to the power of the
 * shift, and it cannot overflow while the rows are fewer than the bits that are left can count. One
 * row needs none. A quarter of the rows are before `time`, as frames are counted in late. */
static NEVER_INLINE void refocus(struct timeline *timeline, ps_t time)
{
	const uint64_t one = UINT64_C(1) << TIMELINE_FOCUS_SHIFT;
	ps_t interval = timeline->interval;

	lose_focus(timeline);
	if (time >= timeline->end || timeline->epoch + time < 0)
		return;

	size_t row = timeline->origin + index_of(timeline, time);
	size_t rows = MAX(MIN(one / interval / interval, INT64_MAX / one), 1);
	size_t back = MIN(rows / 4, row), count = MIN(rows, timeline->n_rows - row + back);

	timeline->focus_row = row - back;
	timeline->focus_start = time - into_row(timeline, time) - back * interval;
	timeline->focus = range_of(timeline->focus_start, count * interval);
	timeline->focus_magic = count > 1 ? (one + interval - 1) / interval : 0;
	timeline->refocus_at = timeline->focus_start + MIN(count, rows / 2 + 1) * interval;
}

void timeline_focus(struct timeline *timeline, ps_t from, ps_t to)
{
	if (from < timeline->focus.from || from >= timeline->refocus_at)
		refocus(timeline, from);
	if (!timeline->focus.to)
		return;

	size_t row = (from - timeline->focus_start) * timeline->focus_magic >> TIMELINE_FOCUS_SHIFT;
	struct time_range present =
		range_of(timeline->focus_start + row * timeline->interval, timeline->interval);

	timeline->present = timeline->cells + timeline->focus_row + row;
	timeline->focus_bias =
		-(timeline->focus_start * timeline->focus_magic + (row << TIMELINE_FOCUS_SHIFT));
	timeline->present_row = to <= present.to ? present : NO_TIME;
}

/* The bytes that had come by a row's start are rounded down. That depends only on the time, so rows
 * that are merged later hold what they would have held had they been merged before. */
static NEVER_INLINE void deliver_anywhere(struct timeline *timeline, ps_t end, ps_t wire,
					  uint32_t bytes)
{
	/* A switch may take delivery of a frame that arrived before a restart. */
	if (timeline->epoch + end < 0)
		return;
	cover(timeline, end);

	struct timeline_cell *cell = cell_of(timeline, 0, end);
	uint64_t parts = bytes * TIMELINE_BYTE_PARTS, left = parts;

	for (ps_t back = into_row(timeline, end); back < wire && cell > timeline->cells;
	     back += timeline->interval) {
		wide_ps product = (wide_ps)parts * (wire - back);
		uint64_t before =
			product >> 64 ? (uint64_t)(product / wire) : (uint64_t)product / wire;

		cell->delivered += left - before;
		left = before;
		cell--;
	}
	cell->delivered += left;
}

void timeline_deliver(struct timeline *timeline, ps_t end, ps_t wire, uint32_t bytes)
{
	ps_t start = end - ps_min(end, wire);

	if (start > timeline->present_row.from && end < timeline->present_row.to) {
		timeline->present->delivered += bytes * TIMELINE_BYTE_PARTS;
		return;
	}
	if (start > timeline->focus.from && end < timeline->focus.to) {
		struct timeline_cell *cell =
			timeline_focused_cell(timeline, timeline->present, end);

		if (cell == timeline_focused_cell(timeline, timeline->present, start)) {
			cell->delivered += bytes * TIMELINE_BYTE_PARTS;
			return;
		}
	}
	deliver_anywhere(timeline, end, wire, bytes);
}

static wide_ps choose_interval(const struct timeline *const *shards, uint32_t n_shards,
			       wide_ps span)
{
	wide_ps interval = shards[0]->interval;

	for (uint32_t i = 1; i < n_shards; i++)
		if (shards[i]->interval > interval)
			interval = shards[i]->interval;
	while (span > interval * report_rows(shards[0]))
		interval *= 2;
	return interval;
}

/* `sum` is by stage and then row too. Its times are counted from the start of row 0. */
static void add_shard(struct timeline_cell *sum, const struct timeline_counters *counted,
		      const struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->n_stages * timeline->n_rows; i++) {
		struct timeline_cell cell = timeline->cells[i];
		struct timeline_cell *stage = sum + i / timeline->n_rows * counted->n_rows;
		size_t row =
			(size_t)(i % timeline->n_rows / (counted->interval / timeline->interval));

		cell.since += cell.sending * (ps_t)timeline->epoch;
		/* The last frame may arrive just as the last row ends. */
		if (row < counted->n_rows)
			add_cell(&stage[row], cell);
		else
			stage[counted->n_rows - 1].delivered += cell.delivered;
	}
}

static void integrate(struct timeline_counters *counted, const struct timeline_cell *cells,
		      size_t stage)
{
	ps_t interval = (ps_t)counted->interval;
	uint64_t queued = 0, sending = 0;

	for (size_t row = 0; row < counted->n_rows; row++) {
		counted->delivered[row] += cells[row].delivered;
		counted->queued_bytes[row] += queued += cells[row].queued;
		if (stage < counted->n_stages)
			counted->busy[row * counted->n_stages + stage] =
				(sending + cells[row].sending * (row + 1)) * interval -
				cells[row].since;
		sending += cells[row].sending;
	}
}

/* Links may have gone on sending past the elapsed time, so the last row takes what their own
 * counters leave for it. */
static void trim_last_row(struct timeline_counters *counted, const ps_t *stage_busy)
{
	ps_t *last = counted->busy + (size_t)(counted->n_rows - 1) * counted->n_stages;

	memcpy(last, stage_busy, counted->n_stages * sizeof(*last));
	for (size_t i = 0; counted->busy + i < last; i++)
		last[i % counted->n_stages] -= counted->busy[i];
}

bool timeline_count(const struct timeline *const *shards, uint32_t n_shards,
		    const struct stage_map *stages, const ps_t *stage_busy,
		    struct counters *counters)
{
	struct timeline_counters *counted = &counters->timeline;
	size_t n_stages = stages->stages.count;
	wide_ps interval = choose_interval(shards, n_shards, counters_span(counters));
	size_t n_rows = (size_t)((counters_span(counters) + interval - 1) / interval);
	struct timeline_cell *sum = calloc(n_rows * (n_stages + 1) + 1, sizeof(*sum));

	*counted = (struct timeline_counters){
		.interval = interval,
		.n_rows = (uint32_t)n_rows,
		.n_stages = (uint32_t)n_stages,
		.stages = calloc(n_stages + 1, sizeof(*counted->stages)),
		.delivered = calloc(n_rows + 1, sizeof(uint64_t)),
		.queued_bytes = calloc(n_rows + 1, sizeof(uint64_t)),
		.busy = calloc(n_rows * n_stages + 1, sizeof(ps_t)),
	};

	bool made = sum && counted->stages && counted->delivered && counted->queued_bytes &&
		    counted->busy;

	for (size_t i = 0; made && i < n_stages; i++)
		counted->stages[i] = stages->stages.items[i];
	for (uint32_t i = 0; made && n_rows && i < n_shards; i++)
		add_shard(sum, counted, shards[i]);
	for (size_t i = 0; made && i <= n_stages; i++)
		integrate(counted, sum + i * n_rows, i);
	if (made && n_rows)
		trim_last_row(counted, stage_busy);
	free(sum);
	return made;
}
