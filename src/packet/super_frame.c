#include "packet/super_frame.h"

#include <netinet/in.h>
#include <sys/param.h>

#include <rte_hash_crc.h>

#include "packet/bytes.h"
#include "packet/ip.h"
#include "packet/parse.h"

#define GSO_UDP_SEGMENTS 5 /* VIRTIO_NET_HDR_GSO_UDP_L4, which Linux 6.2 added. */
#define SCTP_CHECKSUM_AT 8
#define GRE_HAS_CHECKSUM 0x80
#define GRE_SIZE 8 /* With a checksum. */

/* The sender has left the pseudo-header's sum in the field, or for SCTP's CRC a zero. */
static bool finish_checksum(const struct virtio_net_hdr *header, uint8_t *bytes, uint32_t size)
{
	uint32_t start = header->csum_start, field = start + header->csum_offset;
	bool sctp = header->csum_offset == SCTP_CHECKSUM_AT;

	if (field + (sctp ? 4 : 2) > size)
		return false;
	if (sctp) {
		uint32_t crc = htole32(~rte_hash_crc(bytes + start, size - start, UINT32_MAX));

		memcpy(bytes + field, &crc, sizeof(crc));
	} else {
		checksum_store(bytes + field, ip_sum(bytes + start, size - start),
			       header->csum_offset != TCP_CHECKSUM_AT);
	}
	return true;
}

/* The header says only where a tunnel's inner TCP or UDP begins. Its IP header ends there. */
static bool find_inner_ip(struct super_frame *super, const struct headers *outer)
{
	const uint8_t *l4 = super->bytes + super->l4_at;

	super->outer_l3_at = outer->l3_offset;
	super->outer_l4_at =
		(uint16_t)(outer->l3_offset + ip_header_size(super->bytes + outer->l3_offset));
	super->outer_proto = outer->key.proto;
	if (super->outer_l4_at < super->outer_l3_at + IPV4_SIZE)
		return false;
	if (outer->l4_offset)
		super->outer_l4_at = outer->l4_offset;

	uint32_t least = super->outer_l4_at + (outer->l4_offset ? UDP_SIZE : 0);

	if (super->l4_at >= least + IPV4_SIZE && l4[-IPV4_SIZE] == 0x45 &&
	    l4[9 - IPV4_SIZE] == super->proto)
		super->l3_at = super->l4_at - IPV4_SIZE;
	else if (super->l4_at >= least + IPV6_SIZE && l4[-IPV6_SIZE] >> 4 == 6 &&
		 l4[6 - IPV6_SIZE] == super->proto)
		super->l3_at = super->l4_at - IPV6_SIZE;
	return super->l3_at;
}

static bool find_headers(struct super_frame *super, const struct virtio_net_hdr *header)
{
	struct headers headers;

	parse_headers(link_types, super->bytes, super->size, &headers);
	super->l4_at = header->flags & VIRTIO_NET_HDR_F_NEEDS_CSUM ? header->csum_start
								   : headers.l4_offset;

	uint32_t least = super->proto == IPPROTO_TCP ? TCP_SIZE : UDP_SIZE;

	if (headers.key.family == FAMILY_MAC || !super->l4_at || super->l4_at + least > super->size)
		return false;

	uint32_t l4_size =
		super->proto == IPPROTO_TCP ? (super->bytes[super->l4_at + 12] >> 4) * 4U : least;

	super->header_size = super->l4_at + l4_size;
	if (l4_size < least || super->header_size > super->size)
		return false;
	if (super->l4_at != headers.l4_offset)
		return find_inner_ip(super, &headers);
	super->l3_at = headers.l3_offset;
	return headers.key.proto == super->proto;
}

static bool is_train(const struct super_frame *super)
{
	return super->proto == IPPROTO_TCP && !super->outer_l3_at &&
	       super->l3_at <= ETHERNET_HEADER_SIZE + 2 * VLAN_TAG_SIZE &&
	       super->header_size <= TRAIN_MOST_HEADER && super->header_size < super->size &&
	       !(super->bytes[super->l4_at + TCP_FLAGS_AT] & TCP_LONE_FLAGS);
}

static bool is_padded(const struct super_frame *super)
{
	const uint8_t *ip = super->bytes + super->l3_at;
	uint32_t size = ip[0] >> 4 == 4 ? load_be16(ip + 2) : IPV6_SIZE + load_be16(ip + 4);

	return super->l3_at + size != super->size;
}

/* Joining frames hides their checksums from the receiver, so only one whose checksum is made here
 * is a train. */
static bool load_one_frame(struct super_frame *super, const struct virtio_net_hdr *header,
			   uint8_t *bytes)
{
	super->is_one_frame = true;
	if (header->flags & VIRTIO_NET_HDR_F_NEEDS_CSUM) {
		if (!finish_checksum(header, bytes, super->size))
			return false;
		super->proto = IPPROTO_TCP;
		super->is_train = header->csum_offset == TCP_CHECKSUM_AT &&
				  find_headers(super, header) && is_train(super) &&
				  !is_padded(super);
	}
	super->frames_left = 1;
	return true;
}

bool super_frame_load(struct super_frame *super, const struct virtio_net_hdr *header,
		      uint8_t *bytes, uint32_t size)
{
	unsigned type = header->gso_type & ~VIRTIO_NET_HDR_GSO_ECN;

	*super = (struct super_frame){
		.bytes = bytes, .size = size, .segment_size = header->gso_size};
	if (type == VIRTIO_NET_HDR_GSO_NONE)
		return load_one_frame(super, header, bytes);
	if (type == VIRTIO_NET_HDR_GSO_TCPV4 || type == VIRTIO_NET_HDR_GSO_TCPV6)
		super->proto = IPPROTO_TCP;
	else if (type == GSO_UDP_SEGMENTS)
		super->proto = IPPROTO_UDP;
	if (!super->proto || !super->segment_size || !find_headers(super, header))
		return false;
	super->is_train = is_train(super);
	super->next = super->header_size;
	super->frames_left = MAX(howmany(size - super->header_size, super->segment_size), 1);
	return true;
}

/* `l4` is followed by the rest of a packet of `size` bytes. */
static void finish_l4(const uint8_t *ip, uint8_t *l4, uint8_t proto, uint32_t size)
{
	if (proto == IPPROTO_UDP)
		store_be16(l4 + 4, (uint16_t)size);
	ip_set_l4_checksum(ip, l4, proto, size);
}

static void finish_tunnel(const struct super_frame *super, uint8_t *frame, uint32_t size)
{
	uint8_t *l4 = frame + super->outer_l4_at;
	uint32_t l4_size = size - super->outer_l4_at;

	if (super->outer_proto == IPPROTO_UDP && load_be16(l4 + UDP_CHECKSUM_AT)) {
		finish_l4(frame + super->outer_l3_at, l4, IPPROTO_UDP, l4_size);
	} else if (super->outer_proto == IPPROTO_UDP) {
		store_be16(l4 + 4, (uint16_t)l4_size);
	} else if (super->outer_proto == IPPROTO_GRE && l4[0] & GRE_HAS_CHECKSUM &&
		   super->outer_l4_at + GRE_SIZE <= super->l3_at) {
		store_be16(l4 + 4, 0);
		checksum_store(l4 + 4, ip_sum(l4, l4_size), false);
	}
}

/* As Linux does, it leaves CWR on the first frame only, and PSH and FIN on the last. */
static void advance_tcp(const struct super_frame *super, uint8_t *tcp)
{
	store_be32(tcp + 4, load_be32(tcp + 4) + (super->next - super->header_size));
	if (super->frames_cut)
		tcp[TCP_FLAGS_AT] &= ~TCP_FIRST_FLAGS;
	if (super->frames_left)
		tcp[TCP_FLAGS_AT] &= ~TCP_LAST_FLAGS;
}

uint32_t super_frame_cut_headers(struct super_frame *super, uint8_t *frame, const uint8_t **payload)
{
	uint32_t size = super->header_size + MIN(super->segment_size, super->size - super->next);

	super->frames_left--;
	memcpy(frame, super->bytes, super->header_size);
	ip_resize(frame + super->l3_at, size - super->l3_at, super->frames_cut);
	if (super->outer_l3_at)
		ip_resize(frame + super->outer_l3_at, size - super->outer_l3_at, super->frames_cut);
	if (super->proto == IPPROTO_TCP)
		advance_tcp(super, frame + super->l4_at);
	*payload = super->bytes + super->next;
	super->next += size - super->header_size;
	super->frames_cut++;
	return size;
}

uint32_t super_frame_cut(struct super_frame *super, uint8_t *frame, uint32_t room)
{
	const uint8_t *payload;

	if (super->is_one_frame || super->header_size > room) {
		super->frames_left--;
		memcpy(frame, super->bytes, MIN(super->size, room));
		return super->size;
	}

	uint32_t size = super_frame_cut_headers(super, frame, &payload);

	memcpy(frame + super->header_size, payload, MIN(size, room) - super->header_size);
	if (size > room)
		return size;
	finish_l4(frame + super->l3_at, frame + super->l4_at, super->proto, size - super->l4_at);
	if (super->outer_l3_at)
		finish_tunnel(super, frame, size);
	return size;
}
