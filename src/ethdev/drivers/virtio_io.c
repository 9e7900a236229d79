#include "ethdev/drivers/virtio_io.h"

#include <sys/param.h>
#include <sys/uio.h>

#include "ethdev/mbufs.h"
#include "ethdev/tcp_train.h"

static void mark_train(struct rte_mbuf *mbuf, const struct super_frame *super)
{
	mbuf->ol_flags = MBUF_IN_TRAIN | (super->frames_left ? MBUF_MORE_OF_TRAIN : 0);
	mbuf->tx_offload = rte_mbuf_tx_offload(super->l3_at, super->l4_at - super->l3_at,
					       super->header_size - super->l4_at, 0, 0, 0, 0);
}

static void cut_whole(struct super_frame *super, struct rte_mbuf *mbuf, uint32_t room)
{
	mbuf->pkt_len = super_frame_cut(super, mbuf_hold(mbuf, 0, 0), room);
	mbuf->data_len = (uint16_t)MIN(mbuf->pkt_len, room);
	if (super->is_train)
		mark_train(mbuf, super);
}

static void cut_shared(struct super_frame *super, struct rte_mbuf *mbuf, atomic_uint *users)
{
	struct shared_payload payload = {.users = users};

	mbuf->pkt_len = super_frame_cut_headers(super, mbuf_hold(mbuf, 0, 0), &payload.bytes);
	mbuf->data_len = (uint16_t)mbuf->pkt_len;
	mark_train(mbuf, super);
	shared_payload_set(mbuf, payload);
}

unsigned virtio_take(struct device *device, struct super_frame *super, atomic_uint *users,
		     struct rte_mbuf **mbufs, unsigned most)
{
	unsigned count = MIN(super->frames_left, most);

	if (!count || !mbufs_take(device->pool, mbufs, count))
		return 0;
	if (users && super->is_train && !super->is_one_frame &&
	    super->header_size + super->segment_size <= device->longest_frame) {
		*users += count;
		for (unsigned i = 0; i < count; i++)
			cut_shared(super, mbufs[i], users);
	} else {
		for (unsigned i = 0; i < count; i++)
			cut_whole(super, mbufs[i], device->longest_frame);
	}
	return count;
}

static bool write_frame(int fd, struct rte_mbuf *mbuf)
{
	struct virtio_net_hdr header = {0};
	struct iovec parts[] = {{&header, sizeof(header)},
				{rte_pktmbuf_mtod(mbuf, void *), mbuf->data_len}};

	shared_payload_fill(mbuf);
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
	for (const struct rte_mbuf *mbuf = chain; mbuf; mbuf = mbuf->next) {
		const uint8_t *payload = shared_payload_of(mbuf).bytes;

		if (payload != (uint8_t *)parts[count - 1].iov_base + parts[count - 1].iov_len)
			parts[count++] = (struct iovec){(void *)payload, 0};
		parts[count - 1].iov_len += mbuf->data_len - size;
	}
	return writev(fd, parts, count) >= 0;
}

/* An interface without TSO refuses a super-frame, and is then given its frames one by one. */
void virtio_send(struct device *device, int fd, struct rte_mbuf **mbufs, unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		if (mbufs[i]->next && write_train(fd, mbufs[i]))
			continue;
		for (struct rte_mbuf *mbuf = mbufs[i]; mbuf; mbuf = mbuf->next)
			if (!write_frame(fd, mbuf))
				device_count_refused(device, mbuf);
	}
	mbufs_free(mbufs, count);
}
