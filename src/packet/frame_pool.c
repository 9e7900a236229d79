#include "packet/frame_pool.h"

#include <stdlib.h>

#include <rte_mbuf.h>

#include "base/array.h"
#include "packet/pool.h"
#include "packet/shared_payload.h"
#include "packet/wire.h"

static_assert(sizeof(struct rte_mbuf) == FRAME_MBUF_SIZE, "frame_mbuf() steps over an mbuf");

/* No frame has headroom, since none is ever wrapped. */
static const struct rte_pktmbuf_pool_private sizes[] = {
	{.mbuf_data_room_size = 256, .mbuf_priv_size = FRAME_FED_PRIVATE_SIZE},
	{.mbuf_data_room_size = 1600, .mbuf_priv_size = FRAME_FED_PRIVATE_SIZE},
	{.mbuf_data_room_size = 4224, .mbuf_priv_size = FRAME_FED_PRIVATE_SIZE},
	{.mbuf_data_room_size = 9216, .mbuf_priv_size = FRAME_FED_PRIVATE_SIZE},
	{.mbuf_data_room_size = 24576, .mbuf_priv_size = FRAME_FED_PRIVATE_SIZE},
	{.mbuf_data_room_size = FRAME_MAX_LENGTH, .mbuf_priv_size = FRAME_FED_PRIVATE_SIZE},
};

#define N_SIZES ARRAY_LENGTH(sizes)

struct frame_cache {
	struct pool_cache sizes[N_SIZES];
	struct frame_cache *next;
};

struct frame_pool {
	struct rte_mempool *sizes[N_SIZES];
	struct frame_cache *caches;
};

static void init_mbuf(struct rte_mempool *pool, void *object)
{
	struct rte_mbuf *mbuf = object;

	rte_pktmbuf_init(pool, NULL, mbuf, 0);
	mbuf->data_off = 0;
}

struct frame_pool *frame_pool_create(struct error *error)
{
	struct frame_pool *pool = calloc(1, sizeof(*pool));

	if (!pool) {
		error_no_memory(error);
		return NULL;
	}
	for (unsigned i = 0; i < N_SIZES; i++) {
		struct rte_pktmbuf_pool_private layout = sizes[i];
		size_t size = FRAME_MBUF_SIZE + layout.mbuf_priv_size + layout.mbuf_data_room_size;

		pool->sizes[i] = pool_create(size, sizeof(layout), init_mbuf, error);
		if (!pool->sizes[i]) {
			frame_pool_destroy(pool);
			return NULL;
		}
		rte_pktmbuf_pool_init(pool->sizes[i], &layout);
	}
	return pool;
}

void frame_pool_destroy(struct frame_pool *pool)
{
	if (!pool)
		return;
	while (pool->caches) {
		struct frame_cache *cache = pool->caches;

		pool->caches = cache->next;
		free(cache);
	}
	for (unsigned i = 0; i < N_SIZES; i++)
		pool_destroy(pool->sizes[i]);
	free(pool);
}

struct frame_cache *frame_cache_create(struct frame_pool *pool, struct error *error)
{
	struct frame_cache *cache = calloc(1, sizeof(*cache));

	if (!cache) {
		error_no_memory(error);
		return NULL;
	}
	cache->next = pool->caches;
	pool->caches = cache;
	for (unsigned i = 0; i < N_SIZES; i++)
		if (!pool_cache_init(&cache->sizes[i], pool->sizes[i], error))
			return NULL;
	return cache;
}

static const struct pool_cache *fed_cache(const struct frame_cache *cache, uint32_t size)
{
	unsigned i = 0;

	while (i < N_SIZES - 1 && sizes[i].mbuf_data_room_size < size)
		i++;
	return &cache->sizes[i];
}

struct frame *frame_alloc_fed(struct frame_cache *cache, const void *bytes, uint32_t size)
{
	struct rte_mbuf *mbuf = pool_get(fed_cache(cache, size));

	if (!mbuf)
		return NULL;

	struct frame *frame = mbuf_frame(mbuf);

	*frame = (struct frame){.flags = FRAME_FED};
	frame_detail(frame)->adopted = false;
	mbuf->data_len = (uint16_t)size;
	mbuf->pkt_len = size;
	memcpy(mbuf->buf_addr, bytes, size);
	return frame;
}

struct frame *frame_adopt(struct rte_mbuf *mbuf)
{
	struct frame *frame = mbuf_frame(mbuf);

	*frame = (struct frame){.flags = FRAME_FED};
	frame_detail(frame)->adopted = true;
	return frame;
}

struct frame *frame_copy(struct frame_cache *cache, const struct frame *frame)
{
	uint32_t size;
	const uint8_t *bytes = frame_bytes(frame, &size);
	struct frame *copy = frame_alloc_fed(cache, bytes, size);

	if (!copy)
		return NULL;
	memcpy(copy, frame, sizeof(*frame) + sizeof(struct frame_detail));
	frame_detail(copy)->adopted = false;
	return copy;
}

void frame_free(struct frame_cache *cache, struct frame *frame)
{
	struct rte_mbuf *mbuf = frame_mbuf(frame);

	pool_put(fed_cache(cache, mbuf->buf_len), mbuf);
}

uint8_t *frame_bytes(const struct frame *frame, uint32_t *size)
{
	struct rte_mbuf *mbuf = frame_mbuf(frame);

	shared_payload_fill(mbuf);
	*size = mbuf->data_len;
	return rte_pktmbuf_mtod(mbuf, uint8_t *);
}
