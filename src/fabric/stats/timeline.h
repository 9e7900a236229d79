/*
 * One shard's record of what happened when, in rows of equal time.
 *
 * A frame may be on the wire for many rows, so only its start and its end are booked: each adds 1
 * or -1 to a count, and its time in the epoch to a sum. The wire time up to any row's end follows
 * from those. All is integers that add, so shards merge exactly and the order of booking makes no
 * difference. When a run outgrows its rows they are merged in pairs, and the interval doubles.
 */
#pragma once

#include "base/memory.h"
#include "fabric/core/counters.h"

/* What the links of one stage did in one row. The report adds the first two up over all stages. */
struct timeline_cell {
	uint64_t delivered, queued;
	uint64_t sending, since;
};

/* An empty range is from PS_NEVER to 0, so that either test alone leaves every time out. */
struct time_range {
	ps_t from, to;
};

struct timeline {
	/* The rows in focus, around the present round. Nearly all bookings are for them. Over so
	 * short a span the division by the interval is one multiplication: time t is (t *
	 * `focus_magic` + `focus_bias`) >> TIMELINE_FOCUS_SHIFT rows after the present one. */
	struct time_range focus;
	uint64_t focus_magic, focus_bias;
	/* The first stage's cell in the present row, which is where the round starts. */
	struct timeline_cell *present;
	/* That row's time, if it holds the whole round. Otherwise it is empty, since a test that
	 * fails as often as not costs more than it saves. */
	struct time_range present_row;
	size_t focus_row; /* The first in focus. */
	ps_t focus_start, refocus_at;

	/* Time t of this epoch is in row `origin` + (t + skew) / interval. The division is a
	 * multiplication by `magic` and a shift. */
	size_t origin;
	ps_t skew;
	uint64_t magic;
	unsigned shift;
	ps_t end; /* Of the last row. */

	struct timeline_cell *cells; /* By stage and then row. */
	size_t n_stages, n_rows;
	ps_t interval;
	__int128 epoch; /* Counted from the start of row 0. */
	ps_t asked;	/* The interval that the user asked for, or 0. */
	bool failed;	/* Memory ran out. */
};

bool timeline_init(struct timeline *timeline, uint32_t n_stages, ps_t asked);
void timeline_clear(struct timeline *timeline);

/* Empties it. Row 0 is to start `epoch` before the shard's time 0. */
void timeline_restart(struct timeline *timeline, __int128 epoch);
void timeline_move_epoch(struct timeline *timeline, wide_ps by);

/* Bytes join a queue, or leave it if they are negative. */
COLD void timeline_queue(struct timeline *timeline, ps_t time, int64_t bytes);

/* A link of `stage` sends from `start` to `end`, and takes `dequeued` bytes off its queue. */
COLD void timeline_send(struct timeline *timeline, size_t stage, ps_t start, ps_t end,
			uint64_t dequeued);

/* A frame's bytes have come in evenly over the `wire` time before `end`. */
void timeline_deliver(struct timeline *timeline, ps_t end, ps_t wire, uint32_t bytes);

/* A round runs from `from` until `to`. It changes no result. */
void timeline_focus(struct timeline *timeline, ps_t from, ps_t to);

#define TIMELINE_FOCUS_SHIFT 55

/* A stage's cell in the present row, for the timeline_focused_ functions. It serves until
 * timeline_focus() is next called. */
static ALWAYS_INLINE struct timeline_cell *timeline_stage(const struct timeline *timeline,
							  size_t stage)
{
	return timeline->present + stage * timeline->n_rows;
}

/* The cell of a time in focus, given its stage's in the present row. */
static ALWAYS_INLINE struct timeline_cell *
timeline_focused_cell(const struct timeline *timeline, struct timeline_cell *present, ps_t time)
{
	return present + ((int64_t)(time * timeline->focus_magic + timeline->focus_bias) >>
			  TIMELINE_FOCUS_SHIFT);
}

/* As timeline_queue(), for a time before the present round's end. */
static ALWAYS_INLINE void timeline_focused_queue(struct timeline *timeline,
						 struct timeline_cell *present, ps_t time,
						 uint32_t bytes)
{
	HOT_ASSERT(time < timeline->present_row.from || time < timeline->present_row.to);
	if (__builtin_expect(time >= timeline->present_row.from, 1))
		present->queued += bytes;
	else if (__builtin_expect(time >= timeline->focus.from && time < timeline->focus.to, 1))
		timeline_focused_cell(timeline, present, time)->queued += bytes;
	else
		timeline_queue(timeline, time, bytes);
}

static ALWAYS_INLINE void timeline_book_send(struct timeline_cell *first,
					     struct timeline_cell *last, ps_t start, ps_t end,
					     uint64_t dequeued)
{
	first->queued -= dequeued;
	first->sending++;
	last->sending--;
	first->since += start;
	last->since -= end;
}

/* As timeline_send(), for a start in the present round. Returns false, with nothing booked, if the
 * end is out of focus. */
static ALWAYS_INLINE bool timeline_focused_send(const struct timeline *timeline,
						struct timeline_cell *present, ps_t start, ps_t end,
						uint64_t dequeued)
{
	if (__builtin_expect(end < timeline->present_row.to, 1)) {
		present->queued -= dequeued;
		present->since -= end - start;
		return true;
	}
	if (__builtin_expect(end >= timeline->focus.to, 0))
		return false;
	timeline_book_send(timeline_focused_cell(timeline, present, start),
			   timeline_focused_cell(timeline, present, end), start, end, dequeued);
	return true;
}

/* Merges the shards' timelines, for the elapsed time of `counters`. `stage_busy` is the wire time
 * of each stage's links within that time. Returns false if memory runs out. */
bool timeline_count(const struct timeline *const *shards, uint32_t n_shards,
		    const struct stage_map *stages, const ps_t *stage_busy,
		    struct counters *counters);
