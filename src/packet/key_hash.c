#include "packet/key_hash.h"

#include <rte_hash_crc.h>

/* DPDK's function asks at each word which instructions the processor has. */
static uint64_t add_to_crc(uint64_t crc, uint64_t word)
{
#if defined(__x86_64__) && defined(__SSE4_2__)
	return __builtin_ia32_crc32di(crc, word);
#else
	return rte_hash_crc_8byte(word, (uint32_t)crc);
#endif
}

uint32_t flow_key_hash(const struct flow_key *key, uint32_t seed)
{
	uint64_t hash = seed, word;

	for (size_t at = 0; at < sizeof(*key); at += sizeof(word)) {
		memcpy(&word, (const char *)key + at, sizeof(word));
		hash = add_to_crc(hash, word);
	}
	/* A CRC is linear, so flows that differ in a few bits could share its lowest. */
	return (uint32_t)(hash * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}
