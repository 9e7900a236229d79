#include "ethdev/device.h"

#include <stdlib.h>
#include <sys/param.h>

#include <rte_errno.h>
#include <rte_ether.h>

#include "ethdev/addresses.h"
#include "ethdev/mbuf_flags.h"
#include "ethdev/mbufs.h"
#include "packet/frame_pool.h"

#define POOL_CACHE 256
#define DEVICE_MEMORY (4 << 20) /* For its rings, and its pool's caches. */

/* For the bursts, the trains, and frames that wait for an answer. */
#define SPARE_MBUFS 1280

/* About so many of a device's mbufs may be in the fabric at once. Further frames are copied to the
 * fabric's pools, which grow, and have mbufs of the right size. */
#define LENT_MBUFS 1536

static uint32_t longest_frame(const struct device_kind *kind, uint32_t max_frame)
{
	uint32_t tagged = max_frame + VLAN_TAG_SIZE + RTE_ETHER_CRC_LEN;

	return MAX(kind->single_page ? 0 : RTE_ALIGN_CEIL(tagged, 256U), RTE_MBUF_DEFAULT_DATAROOM);
}

static unsigned count_mbufs(const struct port_spec *spec, unsigned held)
{
	unsigned on_lcores = spec->queues > 1 ? (unsigned)spec->queues : 0;

	return held + LENT_MBUFS + SPARE_MBUFS +
	       on_lcores * (2 * DEVICE_RING_SIZE + 2 * POOL_CACHE + DEVICE_LONGEST_BURST);
}

/* Without hugepages, up to half of a pool for DMA is padding at the ends of pages. */
size_t device_memory(const struct port_spec *spec, uint32_t max_frame)
{
	size_t each = longest_frame(spec->kind, max_frame) + (spec->kind->pci ? 4096 : 1024);

	return DEVICE_MEMORY + count_mbufs(spec, spec->kind->ring_mbufs * spec->rings) * each;
}

/* AF_XDP takes the pool for one array of mbufs, so only a pool for DMA may skip to the next page
 * where an mbuf would straddle two. */
bool device_make_pool(struct device *device, unsigned held, int socket, struct error *error)
{
	struct rte_pktmbuf_pool_private layout = {
		.mbuf_data_room_size = (uint16_t)(device->longest_frame + RTE_PKTMBUF_HEADROOM),
		.mbuf_priv_size = FRAME_FED_PRIVATE_SIZE,
	};
	char name[RTE_MEMPOOL_NAMESIZE];

	/* Half of what the driver and the lcores hold is on its way out. */
	device->reserve = (count_mbufs(device->spec, held) - LENT_MBUFS + SPARE_MBUFS) / 2;
	snprintf(name, sizeof(name), "%p", (void *)device);
	device->pool = rte_mempool_create(
		name, count_mbufs(device->spec, held),
		sizeof(struct rte_mbuf) + FRAME_FED_PRIVATE_SIZE + layout.mbuf_data_room_size,
		POOL_CACHE, sizeof(layout), rte_pktmbuf_pool_init, &layout, rte_pktmbuf_init, NULL,
		socket, device->spec->kind->pci ? 0 : RTE_MEMPOOL_F_NO_IOVA_CONTIG);
	return device->pool ||
	       error_machine(error,
			     "DPDK has no room for the port's buffers (%s); lower max-frame, or "
			     "give it more, as with --eal '-m 1024'",
			     rte_strerror(rte_errno));
}

bool device_open(struct device *device, const struct device_setting *setting, struct error *error)
{
	const struct port_spec *spec = &setting->specs[setting->number];

	*device = (struct device){
		.spec = spec,
		.earlier = setting->earlier,
		.driver = calloc(1, spec->kind->ops->driver_size),
		.longest_frame = longest_frame(spec->kind, setting->topo->max_frame),
		.n_queues = (unsigned)spec->queues,
		.n_send_rings = (unsigned)spec->queues,
		.rings_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
	};
	if (!device->driver)
		return error_no_memory(error);
	mac_of_port(setting->number, device->mac);
	device->ops = spec->kind->ops;
	return device->ops->open(device, setting, error);
}

void device_close(struct device *device)
{
	if (device->ops)
		device->ops->close(device);
	free(device->driver);
	*device = (struct device){.pool = device->pool};
}

void device_free_pool(struct device *device)
{
	rte_mempool_free(device->pool);
	device->pool = NULL;
}

int device_descriptor(const struct device *device, unsigned queue)
{
	return device->ops->descriptor ? device->ops->descriptor(device, queue) : -1;
}

/* rte_mempool_avail_count() would look into the cache of each of 128 lcores. */
bool device_may_lend(const struct device *device)
{
	return rte_mempool_get_ops(device->pool->ops_index)->get_count(device->pool) >
	       device->reserve;
}

void device_count_refused(struct device *device, const struct rte_mbuf *mbuf)
{
	if (mbuf->ol_flags & MBUF_PORTS_OWN)
		return;
	device->refused++;
	device->refused_bytes += mbuf->data_len;
}

void device_refuse(struct device *device, struct rte_mbuf **mbufs, unsigned count)
{
	for (unsigned i = 0; i < count; i++)
		device_count_refused(device, mbufs[i]);
	mbufs_free(mbufs, count);
}

bool device_failed(const struct device *device, const char *cause, struct error *error)
{
	return error_machine(error, "cannot open %s (%s); %s", device->spec->device, cause,
			     device->spec->kind->remedy);
}
