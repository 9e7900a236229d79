/*
 * Blocks of 64 bytes, 128 bytes and so on, each on cache lines of its own and in huge pages.
 *
 * It serves what is made and freed for every frame. An rte_mempool has one size, and its header
 * would double a generated frame's 64 bytes. Each thread has a cache of free blocks. A block may be
 * freed into another cache than gave it: a cache that gathers too many hands a batch to the slab.
 */
#pragma once

#include <sanitizer/asan_interface.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SLAB_LEAST_BYTES ((size_t)64)
#define SLAB_CLASSES 32

struct slab;

struct slab_block {
	struct slab_block *next;
	struct slab_block *next_batch; /* In the first block of a batch that the slab holds. */
};

struct slab_list {
	struct slab_block *head;
	uint32_t count, batch; /* `batch` is the count at which the list is set aside as `spare`. */
	struct slab_block *spare;
};

struct slab_cache {
	struct slab *slab;
	char *fresh, *fresh_end; /* Memory that has never been given out. */
	uint64_t carved;	 /* Blocks that have been made from such memory. */
	bool failed;		 /* Memory has run out at some time. */
	struct slab_list lists[SLAB_CLASSES];
	uint64_t
		scrap[SLAB_LEAST_BYTES / sizeof(uint64_t)]; /* Takes what has no room after that. */
};

/* NULL if memory runs out. Destroying a slab frees every block, in use or not. */
struct slab *slab_create(void);
void slab_destroy(struct slab *slab);

void slab_cache_init(struct slab_cache *cache, struct slab *slab);

/* For tests: the blocks that `cache` has made less those that it holds, and the blocks that the
 * slab holds. The sum of the first over all caches, less the second, is the number in use. */
int64_t slab_cache_blocks_out(const struct slab_cache *cache);
int64_t slab_blocks_held(const struct slab *slab);

/* The slow halves of slab_get() and slab_put(). */
void *slab_refill(struct slab_cache *cache, unsigned size_class);
void slab_set_aside(struct slab_cache *cache, unsigned size_class);

static inline unsigned slab_class(size_t bytes)
{
	return 63 - (unsigned)__builtin_clzll(((bytes - 1) | (SLAB_LEAST_BYTES - 1)) / 32);
}

/* A block of at least `bytes`, which is above 0. It is not initialised. NULL if memory runs out. */
static inline void *slab_get(struct slab_cache *cache, size_t bytes)
{
	struct slab_list *list = &cache->lists[slab_class(bytes)];
	struct slab_block *block = list->head;

	if (__builtin_expect(!block, 0))
		return slab_refill(cache, slab_class(bytes));
	list->head = block->next;
	list->count--;
	ASAN_UNPOISON_MEMORY_REGION(block, bytes);
	return block;
}

/* `bytes` is as it was for slab_get(). */
static inline void slab_put(struct slab_cache *cache, void *memory, size_t bytes)
{
	struct slab_list *list = &cache->lists[slab_class(bytes)];
	struct slab_block *block = memory;

	ASAN_POISON_MEMORY_REGION(block + 1, bytes - sizeof(*block));
	block->next = list->head;
	list->head = block;
	if (__builtin_expect(++list->count == list->batch, 0))
		slab_set_aside(cache, slab_class(bytes));
}
