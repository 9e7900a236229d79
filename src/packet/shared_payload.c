#include "packet/shared_payload.h"

#include <netinet/in.h>

#include "packet/ip.h"

void shared_payload_drop(struct rte_mbuf *chain)
{
	for (struct rte_mbuf *mbuf = chain; mbuf; mbuf = mbuf->next) {
		if (mbuf->ol_flags & MBUF_SHARES_PAYLOAD)
			atomic_fetch_sub(shared_payload_of(mbuf).users, 1);
		mbuf->ol_flags &= ~MBUF_SHARES_PAYLOAD;
	}
}

void shared_payload_copy_in(struct rte_mbuf *mbuf)
{
	struct shared_payload payload = shared_payload_of(mbuf);
	uint8_t *ip = rte_pktmbuf_mtod_offset(mbuf, uint8_t *, mbuf->l2_len);
	uint32_t tcp_size = (uint32_t)mbuf->data_len - mbuf->l2_len - mbuf->l3_len;

	memcpy(mbuf_payload_place(mbuf), payload.bytes, tcp_size - mbuf->l4_len);
	atomic_fetch_sub(payload.users, 1);
	mbuf->ol_flags &= ~MBUF_SHARES_PAYLOAD;
	ip_set_l4_checksum(ip, ip + mbuf->l3_len, IPPROTO_TCP, tcp_size);
}
