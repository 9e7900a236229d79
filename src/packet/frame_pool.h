/* Where a run's fed frames come from: mbuf pools in a few sizes, which grow as they are needed. */
#pragma once

#include "base/error.h"
#include "packet/frame.h"

/* The private area of a fed frame's mbuf, in whole cache lines. */
#define FRAME_FED_PRIVATE_SIZE ((sizeof(struct frame) + sizeof(struct frame_detail) + 63) / 64 * 64)

struct frame_pool;

/* One thread's way into a pool. A frame may be freed through another cache than gave it. */
struct frame_cache;

/* EAL must be running. Destroying the pool frees every frame and cache. */
struct frame_pool *frame_pool_create(struct error *error);
void frame_pool_destroy(struct frame_pool *pool);

struct frame_cache *frame_cache_create(struct frame_pool *pool, struct error *error);

/* A frame that holds a copy of `bytes`, at most FRAME_MAX_LENGTH of them. Its struct frame is
 * zero but for FRAME_FED, and of its detail only `adopted` is set. NULL if the pool cannot grow. */
struct frame *frame_alloc_fed(struct frame_cache *cache, const void *bytes, uint32_t size);

/* Makes a fed frame, as above, of an mbuf from another pool whose private area has
 * FRAME_FED_PRIVATE_SIZE. The mbuf stays its job's: it is not for frame_free(). */
struct frame *frame_adopt(struct rte_mbuf *mbuf);

/* NULL if the pool cannot grow. */
struct frame *frame_copy(struct frame_cache *cache, const struct frame *frame);

void frame_free(struct frame_cache *cache, struct frame *frame);

/* The bytes that its mbuf holds, once any shared payload has been filled in. */
uint8_t *frame_bytes(const struct frame *frame, uint32_t *size);
