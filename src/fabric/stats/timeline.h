/*
 * One shard's record of what happened when, in rows of equal time.
 *
 * A frame may be on the wire for many rows, so only its start and its end are booked: each adds 1
 * or -1 to a count, and its time in the epoch to a sum. The wire time up to any row's end follows from those.
 * All is integers that add, so shards merge exactly and the order of booking makes no difference.
 * When a run outgrows its rows they are merged in pairs, and the interval doubles.
 */
#pragma once

#include "base/memory.h"
#include "fabric/core/counters.h"

/* A row's cells. The last two come once for each stage. */
enum {
	CELL_DELIVERED,
	CELL_QUEUED,
	CELL_SENDING,
	CELL_SINCE,
};

struct timeline {
	/* The rows in focus, around the present round. Nearly all bookings are for them. They start
	 * at `focus_from` and last `focus_span`, which is 0 if none is in focus. Over so short a span
	 * the division by the interval is one multiplication by `focus_magic`. */
	uint64_t *focus;
	ps_t focus_from, focus_span;
	uint64_t focus_magic;
	ps_t refocus_after; /* Counted from `focus_from`. */

	/* Time t of this epoch is in row (t + skew) / interval, counted from `origin`. The division
	 * is a multiplication by `magic` and a shift. */
	uint64_t *origin;
	ps_t skew;
	uint64_t magic;
	unsigned shift;
	size_t row_size;
	ps_t end; /* Of the last row. */

	uint64_t *cells;
	size_t n_rows;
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

/* A round starts at `time`. It changes no result. */
void timeline_focus(struct timeline *timeline, ps_t time);

#define TIMELINE_FOCUS_SHIFT 55

/* The row of a time that is `into` the focus. */
static ALWAYS_INLINE uint64_t *timeline_focused_row(const struct timeline *timeline, ps_t into)
{
	return timeline->focus +
	       (into * timeline->focus_magic >> TIMELINE_FOCUS_SHIFT) * timeline->row_size;
}

/* The slow halves of the next two. */
COLD void timeline_queue_anywhere(struct timeline *timeline, ps_t time, int64_t bytes);
COLD void timeline_send_anywhere(struct timeline *timeline, size_t stage, ps_t start, ps_t end,
				 uint64_t dequeued);

/* Bytes join a queue, or leave it if they are negative. */
static ALWAYS_INLINE void timeline_queue(struct timeline *timeline, ps_t time, int64_t bytes)
{
	ps_t into = time - timeline->focus_from;

	if (__builtin_expect(into < timeline->focus_span, 1))
		timeline_focused_row(timeline, into)[CELL_QUEUED] += (uint64_t)bytes;
	else
		timeline_queue_anywhere(timeline, time, bytes);
}

static ALWAYS_INLINE void timeline_book_send(uint64_t *first, uint64_t *last, size_t stage,
					     ps_t start, ps_t end, uint64_t dequeued)
{
	first[CELL_QUEUED] -= dequeued;
	first[CELL_SENDING + 2 * stage]++;
	first[CELL_SINCE + 2 * stage] += start;
	last[CELL_SENDING + 2 * stage]--;
	last[CELL_SINCE + 2 * stage] -= end;
}

/* A link of `stage` sends from `start`, which is in the present round, to `end`. It takes
 * `dequeued` bytes off its queue. */
static ALWAYS_INLINE void timeline_send(struct timeline *timeline, size_t stage, ps_t start,
					ps_t end, uint64_t dequeued)
{
	ps_t from = timeline->focus_from;

	if (__builtin_expect(end - from < timeline->focus_span, 1))
		timeline_book_send(timeline_focused_row(timeline, start - from),
				   timeline_focused_row(timeline, end - from), stage, start, end,
				   dequeued);
	else
		timeline_send_anywhere(timeline, stage, start, end, dequeued);
}

/* A frame's bytes have come in evenly over the `wire` time before `end`. */
void timeline_deliver(struct timeline *timeline, ps_t end, ps_t wire, uint32_t bytes);

/* Merges the shards' timelines, for the elapsed time of `counters`. `stage_busy` is the wire time
 * of each stage's links within that time. Returns false if memory runs out. */
bool timeline_count(const struct timeline *const *shards, uint32_t n_shards,
		    const struct stage_map *stages, const ps_t *stage_busy,
		    struct counters *counters);
