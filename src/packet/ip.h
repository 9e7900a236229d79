/* What routers do to the IP header of an untagged Ethernet frame. */
#pragma once

#include "packet/headers.h"
#include "packet/link_type.h"

#define MAC_SIZE 6
#define ETHER_TYPE_AT 12
#define IP_AT ETHERNET_HEADER_SIZE
#define VLAN_TAG_SIZE 4
#define IPV4_SIZE 20
#define IPV6_SIZE 40
#define UDP_SIZE 8
#define UDP_CHECKSUM_AT 6
#define TCP_SIZE 20
#define TCP_FLAGS_AT 13
#define TCP_CHECKSUM_AT 16

/* TCP's flags that belong to the first frame of a super-frame (CWR), and its last (PSH, FIN). */
#define TCP_FIRST_FLAGS 0x80
#define TCP_LAST_FLAGS 0x09
#define TCP_LONE_FLAGS 0x26 /* URG, RST and SYN: a frame with one is joined to no other. */

/* The longest headers, from Ethernet's to TCP's, of frames that are joined into a super-frame. */
#define TRAIN_MOST_HEADER 160

/* A frame whose IP header is whole. */
struct ip_frame {
	uint8_t *bytes;
	uint32_t size;
	const struct headers *headers;
};

/* The size of the header at `ip`, without IPv6's extensions. */
static inline uint32_t ip_header_size(const uint8_t *ip)
{
	return ip[0] >> 4 == 4 ? (ip[0] & 0xfU) * 4 : IPV6_SIZE;
}

/* The sum of the 16-bit words, for checksum_of_sum(). */
uint64_t ip_sum(const uint8_t *bytes, uint32_t size);

/* The same for the pseudo-header of `size` bytes of `proto` in the packet at `ip`. */
uint64_t ip_pseudo_sum(const uint8_t *ip, uint8_t proto, uint32_t size);

/* Writes the checksum that a sum gives into its field. */
void checksum_store(uint8_t *field, uint64_t sum, bool udp);

/* Works out the checksum of the `size` bytes of TCP or UDP at `l4`, in the packet at `ip`. */
void ip_set_l4_checksum(const uint8_t *ip, uint8_t *l4, uint8_t proto, uint32_t size);

/* Makes the header at `ip` that of a packet of `size` bytes, `later` packets after this one. */
void ip_resize(uint8_t *ip, uint32_t size, uint32_t later);

/* Where what follows the header begins. IPv6's extension headers count as following. */
uint32_t ip_payload_at(struct ip_frame frame);

/* Where the packet ends, by its own account. */
uint32_t ip_end(struct ip_frame frame);

/* Whether its lengths fit the frame, and its header's checksum is right. */
bool ip_is_sound(struct ip_frame frame);

/* Whether it is multicast or the broadcast address. */
bool ip_is_group(enum key_family family, const uint8_t *address);

/* Whether it means nothing beyond the sender's own link, so that no router passes it on. */
bool ip_is_link_scoped(enum key_family family, const uint8_t *address);

/* Or IPv6's hop limit. */
uint8_t ip_ttl(struct ip_frame frame);
void ip_set_ttl(struct ip_frame frame, uint8_t ttl);

/* Finishes a TCP or UDP checksum that the sender left to its device. The frame is sound. */
void ip_complete_checksum(struct ip_frame frame);

/* Where the ICMP message of a frame that weft makes begins. */
uint32_t ip_icmp_at(enum key_family family);

/* Puts the EtherType and an IP header before the `size` bytes of ICMP at ip_icmp_at(), and works
 * out the checksums. It takes the family and the addresses from `key`. Returns the frame's size. */
uint32_t ip_wrap_icmp(uint8_t *bytes, uint32_t size, const struct flow_key *key, uint8_t ttl,
		      uint8_t dscp);
