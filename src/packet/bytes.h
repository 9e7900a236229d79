/* Numbers in network byte order, at any alignment. */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

static inline uint16_t load_be16(const uint8_t *at)
{
	uint16_t swapped;

	memcpy(&swapped, at, sizeof(swapped));
	return be16toh(swapped);
}

static inline uint32_t load_be32(const uint8_t *at)
{
	uint32_t swapped;

	memcpy(&swapped, at, sizeof(swapped));
	return be32toh(swapped);
}

static inline void store_be16(uint8_t *at, uint16_t value)
{
	uint16_t swapped = htobe16(value);

	memcpy(at, &swapped, sizeof(swapped));
}

static inline void store_be32(uint8_t *at, uint32_t value)
{
	uint32_t swapped = htobe32(value);

	memcpy(at, &swapped, sizeof(swapped));
}

/* The Internet checksum of words whose plain sum is `sum`. */
static inline uint16_t checksum_of_sum(uint64_t sum)
{
	sum = (sum >> 16) + (sum & 0xffff);
	sum = (sum >> 16) + (sum & 0xffff);
	return (uint16_t) ~(sum + (sum >> 16));
}
