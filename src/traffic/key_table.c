#include "traffic/key_table.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "packet/key_hash.h"

#define LEAST_BUCKETS 64

static_assert(sizeof(struct scoped_key) == sizeof(struct flow_key) + 4, "keys have no padding");

/* With the hash at hand, a probe seldom touches a key that is not the one sought. */
struct key_bucket {
	uint32_t hash;
	uint32_t rank; /* The key's number plus 1, or 0 if the bucket is free. */
};

static uint32_t hash_key(const struct scoped_key *key)
{
	return flow_key_hash(&key->key, key->scope);
}

void key_table_clear(struct key_table *table)
{
	free(table->keys.items);
	free(table->buckets);
	*table = (struct key_table){0};
}

uint32_t key_table_find(const struct key_table *table, const struct scoped_key *key)
{
	uint32_t hash = hash_key(key);
	size_t mask = table->n_buckets - 1;

	if (!table->n_buckets)
		return KEY_TABLE_NONE;
	for (size_t i = hash & mask; table->buckets[i].rank; i = (i + 1) & mask) {
		uint32_t number = table->buckets[i].rank - 1;

		if (table->buckets[i].hash == hash &&
		    !memcmp(&table->keys.items[number], key, sizeof(*key)))
			return number;
	}
	return KEY_TABLE_NONE;
}

uint32_t key_table_guess(const struct key_table *table, const struct scoped_key *key)
{
	uint32_t hash = hash_key(key);
	size_t mask = table->n_buckets - 1;

	for (size_t i = hash & mask; table->n_buckets && table->buckets[i].rank;
	     i = (i + 1) & mask) {
		if (table->buckets[i].hash == hash) {
			const struct scoped_key *likely =
				&table->keys.items[table->buckets[i].rank - 1];

			memory_prefetch(likely);
			memory_prefetch(&likely->scope);
			return table->buckets[i].rank - 1;
		}
	}
	return KEY_TABLE_NONE;
}

uint32_t key_table_confirm(const struct key_table *table, const struct scoped_key *key,
			   uint32_t guess)
{
	if (guess != KEY_TABLE_NONE && !memcmp(&table->keys.items[guess], key, sizeof(*key)))
		return guess;
	return key_table_find(table, key);
}

static void place(struct key_bucket *buckets, size_t n_buckets, struct key_bucket bucket)
{
	size_t i = bucket.hash & (n_buckets - 1);

	while (buckets[i].rank)
		i = (i + 1) & (n_buckets - 1);
	buckets[i] = bucket;
}

static bool grow(struct key_table *table)
{
	size_t n_buckets = table->n_buckets ? table->n_buckets * 2 : LEAST_BUCKETS;
	struct key_bucket *buckets = calloc(n_buckets, sizeof(*buckets));

	if (!buckets)
		return false;
	for (size_t i = 0; i < table->n_buckets; i++)
		if (table->buckets[i].rank)
			place(buckets, n_buckets, table->buckets[i]);
	free(table->buckets);
	table->buckets = buckets;
	table->n_buckets = n_buckets;
	return true;
}

bool key_table_add(struct key_table *table, const struct scoped_key *key)
{
	if (table->keys.count == INT32_MAX ||
	    (table->keys.count >= table->n_buckets / 2 && !grow(table)) ||
	    !array_push(&table->keys, *key))
		return false;
	place(table->buckets, table->n_buckets,
	      (struct key_bucket){hash_key(key), (uint32_t)table->keys.count});
	return true;
}
