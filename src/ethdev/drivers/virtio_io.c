#include "ethdev/drivers/virtio_io.h"

#include <sys/param.h>
#include <sys/uio.h>

#include "ethdev/mbufs.h"
#include "ethdev/tcp_train.h"

unsigned virtio_take(struct device *device, struct super_frame *super, struct rte_mbuf **mbufs,
		     unsigned most)
{
	unsigned count = MIN(super->frames_left, most);

	if (!count || !mbufs_take(device->pool, mbufs, count))
		return 0;
	for (unsigned i = 0; i < count; i++) {
		struct rte_mbuf *mbuf = mbufs[i];

		mbuf->pkt_len =
			super_frame_cut(super, mbuf_hold(mbuf, 0, 0), device->longest_frame);
		mbuf->data_len = (uint16_t)MIN(mbuf->pkt_len, device->longest_frame);
		if (!super->is_train)
			continue;
		mbuf->ol_flags = MBUF_IN_TRAIN | (super->frames_left ? MBUF_MORE_OF_TRAIN : 0);
		mbuf->tx_offload =
			rte_mbuf_tx_offload(super->l3_at, super->l4_at - super->l3_at,
					    super->header_size - super->l4_at, 0, 0, 0, 0);
	}
	return count;
}

static bool write_frame(int fd, const struct rte_mbuf *mbuf)
{
	struct virtio_net_hdr header = {0};
	struct iovec parts[] = {{&header, sizeof(header)},
				{rte_pktmbuf_mtod(mbuf, void *), mbuf->data_len}};

	return writev(fd, parts, 2) >= 0;
}

static bool write_train(int fd, const struct rte_mbuf *chain)
{
	struct virtio_net_hdr virtio;
	uint8_t headers[TRAIN_MOST_HEADER];
	uint32_t size = tcp_train_headers(chain, &virtio, headers);
	struct iovec parts[2 + TRAIN_MOST_FRAMES];
	int count = 0;

	parts[count++] = (struct iovec){&virtio, sizeof(virtio)};
	parts[count++] = (struct iovec){headers, size};
	for (const struct rte_mbuf *mbuf = chain; mbuf; mbuf = mbuf->next)
		parts[count++] = (struct iovec){rte_pktmbuf_mtod_offset(mbuf, void *, size),
						mbuf->data_len - size};
	return writev(fd, parts, count) >= 0;
}

/* An interface without TSO refuses a super-frame, and is then given its frames one by one. */
void virtio_send(struct device *device, int fd, struct rte_mbuf **mbufs, unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		if (mbufs[i]->next && write_train(fd, mbufs[i]))
			continue;
		for (const struct rte_mbuf *mbuf = mbufs[i]; mbuf; mbuf = mbuf->next)
			if (!write_frame(fd, mbuf))
				device_count_refused(device, mbuf);
	}
	mbufs_free(mbufs, count);
}
