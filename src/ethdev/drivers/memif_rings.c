#include "ethdev/drivers/memif_rings.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "ethdev/mbufs.h"

static size_t ring_size(unsigned log2_slots)
{
	return sizeof(struct memif_shared_ring) + (sizeof(struct memif_slot) << log2_slots);
}

const char *memif_add_region(struct memif_rings *rings, int fd, uint64_t size)
{
	struct stat file;

	if (rings->n_regions == MEMIF_MOST_REGIONS)
		return "it has too many regions";
	if (fstat(fd, &file) || (uint64_t)file.st_size < size)
		return "a region is smaller than it says";

	void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (start == MAP_FAILED)
		return "a region cannot be mapped";
	rings->regions[rings->n_regions++] = (struct memif_region){start, size};
	return NULL;
}

const char *memif_add_ring(struct memif_rings *rings, struct memif_ring_set *set, unsigned region,
			   uint64_t offset, unsigned log2_slots, int wake_fd)
{
	if (set->count == MEMIF_MOST_RINGS)
		return "it has more than 256 queues";
	if (region >= rings->n_regions || log2_slots > MEMIF_MOST_LOG2_SLOTS ||
	    offset % alignof(struct memif_shared_ring) ||
	    offset + ring_size(log2_slots) > rings->regions[region].size)
		return "a ring does not fit its region";
	if (fcntl(wake_fd, F_SETFL, O_NONBLOCK))
		return "a ring has no eventfd";
	set->items[set->count++] = (struct memif_ring){
		.shared = (struct memif_shared_ring *)(rings->regions[region].start + offset),
		.wake_fd = wake_fd,
		.n_slots = (uint16_t)(1U << log2_slots),
	};
	return NULL;
}

int memif_lay_out(struct memif_rings *rings, unsigned count, unsigned log2_slots,
		  uint32_t buffer_size)
{
	uint64_t stride = RTE_ALIGN_CEIL(ring_size(log2_slots), alignof(struct memif_shared_ring));
	uint64_t buffer = stride * 2 * count;
	uint64_t size = buffer + ((uint64_t)buffer_size * 2 * count << log2_slots);
	int fd = memfd_create("memif", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	bool ok = fd >= 0 && size <= UINT32_MAX && !ftruncate(fd, (off_t)size) &&
		  !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) && !memif_add_region(rings, fd, size);

	rings->buffer_size = buffer_size;
	for (unsigned i = 0; ok && i < 2 * count; i++) {
		struct memif_ring_set *set = i < count ? &rings->out : &rings->in;

		ok = !memif_add_ring(rings, set, 0, i * stride, log2_slots,
				     eventfd(0, EFD_CLOEXEC));
		if (!ok)
			break;

		struct memif_shared_ring *shared = set->items[set->count - 1].shared;

		shared->cookie = MEMIF_COOKIE;
		for (unsigned slot = 0; slot < 1U << log2_slots; slot++, buffer += buffer_size)
			shared->slots[slot] = (struct memif_slot){.length = buffer_size,
								  .offset = (uint32_t)buffer};
	}
	if (!ok && fd >= 0)
		close(fd);
	return ok ? fd : -1;
}

void memif_start(struct memif_rings *rings)
{
	for (struct memif_ring *ring = rings->in.items; ring < rings->in.items + rings->in.count;
	     ring++) {
		ring->shared->flags = MEMIF_RING_POLLED;
		if (rings->buffer_size)
			ring->shared->head = ring->n_slots;
	}
}

void memif_clear(struct memif_rings *rings)
{
	while (rings->in.count)
		close(rings->in.items[--rings->in.count].wake_fd);
	while (rings->out.count)
		close(rings->out.items[--rings->out.count].wake_fd);
	for (unsigned i = 0; i < rings->n_regions; i++)
		munmap(rings->regions[i].start, rings->regions[i].size);
	rings->n_regions = 0;
}

static uint16_t peers_place(const struct memif_rings *rings, const struct memif_ring *ring)
{
	return atomic_load_explicit(rings->buffer_size ? &ring->shared->tail : &ring->shared->head,
				    memory_order_acquire);
}

static void publish(const struct memif_rings *rings, const struct memif_ring *ring, uint16_t place)
{
	atomic_store_explicit(rings->buffer_size ? &ring->shared->head : &ring->shared->tail, place,
			      memory_order_release);
}

static struct memif_slot *slot_at(const struct memif_ring *ring, unsigned place)
{
	return &ring->shared->slots[place & (ring->n_slots - 1U)];
}

/* NULL if it is out of bounds. `slot` is a copy, which the peer cannot change meanwhile. */
static uint8_t *buffer_of(const struct memif_rings *rings, struct memif_slot slot)
{
	if (slot.region >= rings->n_regions ||
	    (uint64_t)slot.offset + slot.length > rings->regions[slot.region].size)
		return NULL;
	return rings->regions[slot.region].start + slot.offset;
}

static unsigned slots_to_read(const struct memif_rings *rings, const struct memif_ring *ring)
{
	return MIN((uint16_t)(peers_place(rings, ring) - ring->next), ring->n_slots);
}

/* The call of memcpy() would cost more than the smallest frames' bytes do. */
static ALWAYS_INLINE void copy(uint8_t *to, const uint8_t *from, size_t size)
{
	if (__builtin_expect(size < 32 || size > 64, 0)) {
		memcpy(to, from, size);
		return;
	}
	memcpy(to, from, 32);
	memcpy(to + size - 32, from + size - 32, 32);
}

/* Reads one frame from the slots before `end`, however many it takes. Returns false if they do not
 * hold it. */
static NEVER_INLINE bool read_chain(const struct memif_rings *rings, struct memif_ring *ring,
				    uint16_t end, struct rte_mbuf *mbuf, uint32_t room)
{
	uint8_t *frame = mbuf_hold(mbuf, 0, 0);
	struct memif_slot slot;
	uint64_t size = 0;
	bool sound = true;

	do {
		slot = *slot_at(ring, ring->next++);

		const uint8_t *buffer = buffer_of(rings, slot);

		if (!buffer)
			sound = false;
		else if (size < room)
			memcpy(frame + size, buffer, MIN(slot.length, room - size));
		size += slot.length;
	} while (slot.flags & MEMIF_SLOT_CONTINUES && ring->next != end);
	mbuf_hold(mbuf, (uint32_t)MIN(size, UINT32_MAX), (uint32_t)MIN(size, room));
	return sound && !(slot.flags & MEMIF_SLOT_CONTINUES);
}

/* How many of `most` slots, from the next on, come before the ring wraps. */
static unsigned in_a_row(const struct memif_ring *ring, unsigned most)
{
	return MIN(most, ring->n_slots - (ring->next & (ring->n_slots - 1U)));
}

/* A run is slots in a row, in one region, that each hold a whole frame. Returns its length. */
static unsigned read_run(const struct memif_rings *rings, struct memif_ring *ring,
			 struct rte_mbuf **mbufs, unsigned most, uint32_t room)
{
	const volatile struct memif_slot *slots = slot_at(ring, ring->next);
	uint16_t number = slots->region;
	size_t count = 0, length = in_a_row(ring, most);

	if (number >= rings->n_regions)
		return 0;

	struct memif_region region = rings->regions[number];

	/* The frames are in the cache of the peer's core. */
	for (size_t i = 0; i < length; i++)
		memory_prefetch(region.start + slots[i].offset);
	for (; count < length; count++) {
		uint64_t offset = slots[count].offset;
		uint32_t size = slots[count].length;

		if (slots[count].flags & MEMIF_SLOT_CONTINUES || slots[count].region != number ||
		    size > room || offset + size > region.size)
			break;
		copy(mbuf_hold(mbufs[count], size, size), region.start + offset, size);
	}
	ring->next += count;
	return (unsigned)count;
}

unsigned memif_receive(struct device *device, const struct memif_rings *rings,
		       struct memif_ring *ring, struct rte_mbuf **mbufs, unsigned most)
{
	unsigned slots = slots_to_read(rings, ring), wanted = MIN(slots, most), count = 0;
	uint16_t first = ring->next, end = (uint16_t)(first + slots);

	if (!wanted || !mbufs_take(device->pool, mbufs, wanted))
		return 0;
	while (count < wanted && ring->next != end) {
		unsigned run = read_run(rings, ring, mbufs + count,
					MIN(wanted - count, (uint16_t)(end - ring->next)),
					device->longest_frame);

		if (run)
			count += run;
		else if (read_chain(rings, ring, end, mbufs[count], device->longest_frame))
			count++;
		else
			device->missed++;
	}
	if (count < wanted)
		rte_mempool_put_bulk(device->pool, (void **)mbufs + count, wanted - count);
	if (!rings->buffer_size) {
		publish(rings, ring, ring->next);
		return count;
	}
	for (uint16_t place = first; place != ring->next; place++)
		slot_at(ring, place)->length = rings->buffer_size;
	publish(rings, ring, (uint16_t)(ring->next + ring->n_slots));
	return count;
}

static unsigned slots_to_write(const struct memif_rings *rings, const struct memif_ring *ring)
{
	unsigned limit = peers_place(rings, ring) + (rings->buffer_size ? ring->n_slots : 0U);

	return MIN((uint16_t)(limit - ring->next), ring->n_slots);
}

static struct memif_slot empty_slot(const struct memif_rings *rings, const struct memif_ring *ring,
				    uint16_t place)
{
	struct memif_slot slot = *slot_at(ring, place);

	if (rings->buffer_size)
		slot.length = rings->buffer_size;
	return slot;
}

/* Returns false, and takes no slot, if those before `end` cannot hold the frame. */
static NEVER_INLINE bool write_chain(const struct memif_rings *rings, struct memif_ring *ring,
				     uint16_t end, const struct rte_mbuf *mbuf)
{
	const uint8_t *frame = rte_pktmbuf_mtod(mbuf, const uint8_t *);
	uint32_t left = mbuf->data_len;

	for (uint16_t place = ring->next; place != end; place++) {
		struct memif_slot slot = empty_slot(rings, ring, place);
		uint8_t *buffer = buffer_of(rings, slot);

		if (!buffer)
			return false;
		memcpy(buffer, frame, MIN(left, slot.length));
		if (left > slot.length) {
			frame += slot.length;
			left -= slot.length;
			continue;
		}
		for (; ring->next != place; ring->next++) {
			slot_at(ring, ring->next)->length =
				empty_slot(rings, ring, ring->next).length;
			slot_at(ring, ring->next)->flags = MEMIF_SLOT_CONTINUES;
		}
		slot_at(ring, place)->length = left;
		slot_at(ring, ring->next++)->flags = 0;
		return true;
	}
	return false;
}

/* Writes a run, as read_run() reads one, and returns its length. */
static unsigned write_run(const struct memif_rings *rings, struct memif_ring *ring,
			  struct rte_mbuf *const *mbufs, unsigned most)
{
	volatile struct memif_slot *slots = slot_at(ring, ring->next);
	uint32_t own_size = rings->buffer_size;
	uint16_t number = slots->region;
	size_t count = 0, length = in_a_row(ring, most);

	if (number >= rings->n_regions)
		return 0;

	struct memif_region region = rings->regions[number];

	for (; count < length; count++) {
		uint64_t offset = slots[count].offset;
		uint32_t size = mbufs[count]->data_len, room = own_size ?: slots[count].length;

		if (slots[count].region != number || size > room || offset + room > region.size)
			break;
		copy(region.start + offset, rte_pktmbuf_mtod(mbufs[count], const uint8_t *), size);
		slots[count].length = size;
		slots[count].flags = 0;
	}
	ring->next += count;
	return (unsigned)count;
}

void memif_send(struct device *device, const struct memif_rings *rings, struct memif_ring *ring,
		struct rte_mbuf **mbufs, unsigned count)
{
	uint16_t first = ring->next, end = (uint16_t)(first + slots_to_write(rings, ring));

	for (unsigned i = 0; i < count;) {
		unsigned run = write_run(rings, ring, mbufs + i,
					 MIN(count - i, (uint16_t)(end - ring->next)));

		if (!run && !write_chain(rings, ring, end, mbufs[i]))
			device_count_refused(device, mbufs[i]);
		i += MAX(run, 1);
	}
	mbufs_free(mbufs, count);
	if (ring->next == first)
		return;
	ring->has_sent = true;
	publish(rings, ring, ring->next);
	if (!(ring->shared->flags & MEMIF_RING_POLLED))
		eventfd_write(ring->wake_fd, 1);
}

bool memif_has_frames(const struct memif_rings *rings)
{
	for (unsigned i = 0; i < rings->in.count; i++)
		if (slots_to_read(rings, &rings->in.items[i]))
			return true;
	return false;
}

/* A peer gives a slot back when it has read it. */
void memif_count_unread(struct device *device, const struct memif_rings *rings)
{
	for (const struct memif_ring *ring = rings->out.items;
	     ring < rings->out.items + rings->out.count; ring++) {
		unsigned unread = ring->has_sent ? ring->n_slots - slots_to_write(rings, ring) : 0;

		for (unsigned place = ring->next - unread; unread; unread--, place++) {
			device->refused += !(slot_at(ring, place)->flags & MEMIF_SLOT_CONTINUES);
			device->refused_bytes += slot_at(ring, place)->length;
		}
	}
}
