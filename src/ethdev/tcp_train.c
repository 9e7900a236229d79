#include "ethdev/tcp_train.h"

#include <netinet/in.h>

#include "packet/bytes.h"

static uint32_t tcp_at(const struct rte_mbuf *mbuf)
{
	return (uint32_t)mbuf->l2_len + mbuf->l3_len;
}

static uint32_t header_size(const struct rte_mbuf *mbuf)
{
	return tcp_at(mbuf) + mbuf->l4_len;
}

static void write_common(const struct rte_mbuf *mbuf, uint8_t *common)
{
	uint8_t *ip = common + mbuf->l2_len, *tcp = common + tcp_at(mbuf);

	memcpy(common, rte_pktmbuf_mtod(mbuf, const void *), header_size(mbuf));
	if (ip[0] >> 4 == 4) {
		store_be32(ip + 2, 0); /* The length and the identification. */
		store_be16(ip + 10, 0);
	} else {
		store_be16(ip + 4, 0);
	}
	store_be32(tcp + 4, 0);
	store_be16(tcp + TCP_CHECKSUM_AT, 0);
	tcp[TCP_FLAGS_AT] &= ~(TCP_FIRST_FLAGS | TCP_LAST_FLAGS);
}

static bool follows(const struct tcp_train *train, const struct rte_mbuf *mbuf)
{
	const uint8_t *tcp = rte_pktmbuf_mtod_offset(mbuf, const uint8_t *, tcp_at(mbuf));
	uint8_t common[TRAIN_MOST_HEADER];

	if (mbuf->tx_offload != train->head->tx_offload ||
	    load_be32(tcp + 4) != train->next_sequence || tcp[TCP_FLAGS_AT] & TCP_FIRST_FLAGS ||
	    mbuf->data_len > train->head->data_len)
		return false;
	write_common(mbuf, common);
	return !memcmp(common, train->common, header_size(mbuf));
}

bool tcp_train_add(struct tcp_train *train, struct rte_mbuf *mbuf, wide_ps at)
{
	if (!(mbuf->ol_flags & MBUF_IN_TRAIN) || (train->head && !follows(train, mbuf)))
		return false;
	if (train->head) {
		train->tail->next = mbuf;
		train->head->nb_segs++;
		train->head->pkt_len += mbuf->data_len;
	} else {
		train->head = mbuf;
		write_common(mbuf, train->common);
	}
	train->tail = mbuf;
	train->arrivals[train->head->nb_segs - 1] = (ps_t)at;
	train->next_sequence =
		load_be32(rte_pktmbuf_mtod_offset(mbuf, const uint8_t *, tcp_at(mbuf) + 4)) +
		(mbuf->data_len - header_size(mbuf));
	return true;
}

bool tcp_train_is_full(const struct tcp_train *train)
{
	const struct rte_mbuf *head = train->head;
	uint32_t size = head->pkt_len - (head->nb_segs - 1U) * header_size(head);

	return train->tail->data_len < head->data_len || head->nb_segs == TRAIN_MOST_FRAMES ||
	       size + head->data_len - header_size(head) > UINT16_MAX;
}

uint32_t tcp_train_headers(const struct rte_mbuf *chain, struct virtio_net_hdr *virtio,
			   uint8_t headers[TRAIN_MOST_HEADER])
{
	uint32_t size = header_size(chain), whole = chain->pkt_len - (chain->nb_segs - 1U) * size;
	uint8_t *ip = headers + chain->l2_len, *tcp = headers + tcp_at(chain);

	memcpy(headers, rte_pktmbuf_mtod(chain, const void *), size);
	ip_resize(ip, whole - chain->l2_len, 0);
	for (const struct rte_mbuf *mbuf = chain->next; mbuf; mbuf = mbuf->next)
		tcp[TCP_FLAGS_AT] |=
			rte_pktmbuf_mtod(mbuf, const uint8_t *)[tcp_at(chain) + TCP_FLAGS_AT];
	store_be16(tcp + TCP_CHECKSUM_AT, (uint16_t)~checksum_of_sum(ip_pseudo_sum(
						  ip, IPPROTO_TCP, whole - tcp_at(chain))));
	*virtio = (struct virtio_net_hdr){
		.flags = VIRTIO_NET_HDR_F_NEEDS_CSUM,
		.gso_type = ip[0] >> 4 == 4 ? VIRTIO_NET_HDR_GSO_TCPV4 : VIRTIO_NET_HDR_GSO_TCPV6,
		.hdr_len = (uint16_t)size,
		.gso_size = (uint16_t)(chain->data_len - size),
		.csum_start = (uint16_t)tcp_at(chain),
		.csum_offset = TCP_CHECKSUM_AT,
	};
	if (tcp[TCP_FLAGS_AT] & TCP_FIRST_FLAGS)
		virtio->gso_type |= VIRTIO_NET_HDR_GSO_ECN;
	return size;
}
