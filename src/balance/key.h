/* The bytes of a frame that a switch hashes. */
#pragma once

#include "base/spec.h"
#include "packet/frame.h"

/* In the order in which they are joined. */
enum key_field {
	FIELD_SRC_IP = 1 << 0,
	FIELD_DST_IP = 1 << 1,
	FIELD_PROTO = 1 << 2,
	FIELD_SPORT = 1 << 3,
	FIELD_DPORT = 1 << 4,
	FIELD_FLOW_LABEL = 1 << 5,
	FIELD_QP = 1 << 6,
	FIELD_IN_PORT = 1 << 7,
};

#define FIELDS_TUPLE (FIELD_SRC_IP | FIELD_DST_IP | FIELD_PROTO | FIELD_SPORT | FIELD_DPORT)

#define HASH_KEY_MAX 48

/* Bytes past `size` are zero, and there is at least one, so functions may read whole words. */
struct hash_key {
	_Alignas(uint64_t) uint8_t bytes[HASH_KEY_MAX];
	size_t size;
};

struct key_recipe {
	uint8_t fields;
	bool symmetric;
	uint8_t looks_into; /* A set of enum deeper_kind. */
};

struct hash_key hash_key_of(const struct frame *frame, uint16_t in_port, struct key_recipe recipe);

/* What a sprayed frame takes its turn by: its destination address, whether IP or MAC, and for an
 * ACK one byte more. */
void hash_key_of_turn(const struct frame *frame, struct hash_key *key);

/* Reads "src-ip+dst-ip/sport" as a set of fields for each tier. */
bool key_fields_parse(const char *text, struct tiered *fields, struct error *error);
