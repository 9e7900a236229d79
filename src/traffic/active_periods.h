/* The periods in which a flow had data under way. A collective's flow pauses between its steps, and
 * a captured one between its bursts, so a flow's start and end do not say when it met others.
 *
 * Memory is bounded: a flow that pauses too often keeps only its longer pauses. */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "base/memory.h"
#include "base/time.h"

/* The most periods that the generated flows of a run keep together, or the flows of a capture. */
#define ACTIVE_PERIODS_BUDGET (1U << 18)

struct active_period {
	wide_ps start, end;
	double offered_ps; /* How long after the start the last of its data was ready. */
	uint64_t bytes;
};

/* Empty when zeroed. Release it with free(periods.list.items). */
struct active_periods {
	ARRAY(struct active_period) list; /* In order of time. */
	wide_ps ignored_pause;		  /* No pause up to this long parts two periods. */
};

/* Adds data that was ready at `ready` and arrived at `end`, which never decreases from call to
 * call. `limit` is the most periods to keep, and at least 2. If memory runs out, fewer are kept. */
void active_periods_add(struct active_periods *periods, size_t limit, wide_ps ready, wide_ps end,
			uint64_t bytes);

/* Starts to fetch what active_periods_add() will read and write. */
static inline void active_periods_prefetch(const struct active_periods *periods)
{
	if (!periods->list.count)
		return;
	memory_prefetch(&periods->list.items[periods->list.count - 1].end);
	memory_prefetch(&periods->list.items[periods->list.count]);
}
