/* A distribution of times in fixed memory. It holds only integers, so merging is exact and the
 * order of adding makes no difference. */
#pragma once

#include <stddef.h>

#include "base/time.h"

/* The least, mean and greatest are exact, the mean to the nearest picosecond. A percentile is by
 * nearest rank. From a histogram it is a value that was added, at most 0.2% above the true one. */
struct distribution {
	uint64_t count;
	wide_ps min, mean, p50, p95, p99, p999, max;
};

struct histogram;

struct histogram *histogram_create(void); /* NULL if memory runs out. */
void histogram_destroy(struct histogram *histogram);
void histogram_clear(struct histogram *histogram);
void histogram_add(struct histogram *histogram, ps_t value);
void histogram_merge(struct histogram *into, const struct histogram *from);
struct distribution histogram_summary(const struct histogram *histogram);

/* The exact distribution of `values`, which it sorts. */
struct distribution distribution_of(wide_ps *values, size_t count);
