/* Each doubling of the value is cut into 512 equal buckets, so a bucket is under 0.2% wide. Each
 * keeps its greatest value, which makes a percentile exact where values repeat, as they do in a
 * fabric. Only buckets from the least value's to the greatest's are ever read, so the pages of
 * the rest are never given memory. */
#include "base/histogram.h"

#include <stdlib.h>

#define FINE_BITS 9
#define BUCKETS ((64 - FINE_BITS + 1) << FINE_BITS)

struct bucket {
	uint64_t count;
	ps_t max;
};

struct histogram {
	wide_ps sum;
	ps_t min, max;
	_Alignas(sizeof(struct bucket)) struct bucket buckets[BUCKETS];
};

static size_t bucket_of(ps_t value)
{
	size_t shift =
		(63 ^ (unsigned)__builtin_clzll(value | 1U << FINE_BITS)) - (size_t)FINE_BITS;

	return (shift << FINE_BITS) + (value >> shift);
}

struct histogram *histogram_create(void)
{
	struct histogram *histogram = calloc(1, sizeof(*histogram));

	if (histogram)
		histogram->min = PS_NEVER;
	return histogram;
}

void histogram_destroy(struct histogram *histogram)
{
	free(histogram);
}

void histogram_clear(struct histogram *histogram)
{
	for (size_t i = bucket_of(histogram->min); i <= bucket_of(histogram->max); i++)
		if (histogram->buckets[i].count)
			histogram->buckets[i] = (struct bucket){0};
	histogram->sum = 0;
	histogram->min = PS_NEVER;
	histogram->max = 0;
}

/* A value is seldom the least or the greatest so far. */
void histogram_add(struct histogram *histogram, ps_t value)
{
	struct bucket *bucket = &histogram->buckets[bucket_of(value)];

	bucket->count++;
	histogram->sum += value;
	bucket->max = ps_max(bucket->max, value);
	if (__builtin_expect(value < histogram->min || value > histogram->max, 0)) {
		histogram->min = ps_min(histogram->min, value);
		histogram->max = ps_max(histogram->max, value);
	}
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	for (size_t i = bucket_of(from->min); i <= bucket_of(from->max); i++) {
		if (!from->buckets[i].count)
			continue;
		into->buckets[i].count += from->buckets[i].count;
		into->buckets[i].max = ps_max(into->buckets[i].max, from->buckets[i].max);
	}
	into->sum += from->sum;
	into->min = ps_min(into->min, from->min);
	into->max = ps_max(into->max, from->max);
}

/* Counted from 1. */
static uint64_t nearest_rank(uint64_t count, unsigned per_thousand)
{
	return (uint64_t)(((unsigned __int128)count * per_thousand + 999) / 1000);
}

static ps_t percentile(const struct histogram *histogram, uint64_t count, unsigned per_thousand)
{
	const struct bucket *bucket = &histogram->buckets[bucket_of(histogram->min)];

	for (uint64_t rank = nearest_rank(count, per_thousand); rank > bucket->count; bucket++)
		rank -= bucket->count;
	return bucket->max;
}

struct distribution histogram_summary(const struct histogram *histogram)
{
	uint64_t count = 0;

	for (size_t i = bucket_of(histogram->min); i <= bucket_of(histogram->max); i++)
		count += histogram->buckets[i].count;
	if (!count)
		return (struct distribution){0};
	return (struct distribution){
		.count = count,
		.min = histogram->min,
		.mean = (histogram->sum + count / 2) / count,
		.p50 = percentile(histogram, count, 500),
		.p95 = percentile(histogram, count, 950),
		.p99 = percentile(histogram, count, 990),
		.p999 = percentile(histogram, count, 999),
		.max = histogram->max,
	};
}

static int compare_times(const void *left, const void *right)
{
	wide_ps a = *(const wide_ps *)left;
	wide_ps b = *(const wide_ps *)right;

	return (a > b) - (a < b);
}

struct distribution distribution_of(wide_ps *values, size_t count)
{
	wide_ps sum = 0;

	if (!count)
		return (struct distribution){0};
	qsort(values, count, sizeof(*values), compare_times);
	for (size_t i = 0; i < count; i++)
		sum += values[i];
	return (struct distribution){
		.count = count,
		.min = values[0],
		.mean = (sum + count / 2) / count,
		.p50 = values[nearest_rank(count, 500) - 1],
		.p95 = values[nearest_rank(count, 950) - 1],
		.p99 = values[nearest_rank(count, 990) - 1],
		.p999 = values[nearest_rank(count, 999) - 1],
		.max = values[count - 1],
	};
}
