#include "balance/key.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

static const char *const field_names[] = {"src-ip",	"dst-ip", "proto",   "sport", "dport",
					  "flow-label", "qp",	  "in-port", NULL};

static const size_t address_sizes[] = {[FAMILY_MAC] = 6, [FAMILY_IPV4] = 4, [FAMILY_IPV6] = 16};

static struct flow_key flow_key_of(const struct frame *frame, unsigned looks_into)
{
	if (frame->flags & FRAME_FED) {
		const struct headers *headers = &frame_detail(frame)->headers;

		return headers->deeper_kind & looks_into ? headers->deeper : headers->key;
	}

	const uint8_t *tuple = frame->tuple;
	struct flow_key flow = {
		.family = FAMILY_IPV4,
		.proto = tuple[8],
		.sport = tuple[9] << 8 | tuple[10],
		.dport = tuple[11] << 8 | tuple[12],
		.qp = frame->qp,
	};

	memcpy(flow.src, tuple, 4);
	memcpy(flow.dst, tuple + 4, 4);
	return flow;
}

/* Makes the lesser end, by address and then by port, the source. */
static void sort_ends(struct flow_key *flow)
{
	int order = memcmp(flow->src, flow->dst, sizeof(flow->src));

	if (order < 0 || (!order && flow->sport <= flow->dport))
		return;

	*flow = flow_key_reversed(flow);
}

static void put_address(struct hash_key *key, const uint8_t *address, enum key_family family)
{
	memcpy(key->bytes + key->size, address, address_sizes[family]);
	key->size += address_sizes[family];
}

static void put_number(struct hash_key *key, uint32_t number, unsigned size)
{
	while (size--)
		key->bytes[key->size++] = (uint8_t)(number >> 8 * size);
}

struct hash_key hash_key_of(const struct frame *frame, uint16_t in_port, struct key_recipe recipe)
{
	struct flow_key flow = flow_key_of(frame, recipe.looks_into);
	struct hash_key key = {0};

	if (recipe.symmetric)
		sort_ends(&flow);
	if (flow.family == FAMILY_MAC) {
		put_address(&key, flow.dst, FAMILY_MAC);
		put_address(&key, flow.src, FAMILY_MAC);
		put_number(&key, flow.ether_type, 2);
		return key;
	}
	if (recipe.fields & FIELD_SRC_IP)
		put_address(&key, flow.src, flow.family);
	if (recipe.fields & FIELD_DST_IP)
		put_address(&key, flow.dst, flow.family);
	if (recipe.fields & FIELD_PROTO)
		put_number(&key, flow.proto, 1);
	if (recipe.fields & FIELD_SPORT)
		put_number(&key, flow.sport, 2);
	if (recipe.fields & FIELD_DPORT)
		put_number(&key, flow.dport, 2);
	if (recipe.fields & FIELD_FLOW_LABEL)
		put_number(&key, flow.flow_label, 4);
	if (recipe.fields & FIELD_QP)
		put_number(&key, flow.qp, 4);
	if (recipe.fields & FIELD_IN_PORT)
		put_number(&key, in_port, 2);
	return key;
}

void hash_key_of_turn(const struct frame *frame, struct hash_key *key)
{
	*key = (struct hash_key){0};
	if (frame->flags & FRAME_FED) {
		const struct flow_key *flow = &frame_detail(frame)->headers.key;

		put_address(key, flow->dst, flow->family);
		return;
	}

	uint64_t control = !!(frame->flags & FRAME_CONTROL);
	uint32_t address;

	memcpy(&address, frame->tuple + 4, sizeof(address));
	/* Written as one word, the key can be read as one without a stall. */
	memcpy(key->bytes, &(uint64_t){htole64(le32toh(address) | control << 32)},
	       sizeof(uint64_t));
	key->size = sizeof(address) + control;
}

static bool parse_set(char *text, uint64_t *fields, struct error *error)
{
	static const struct key field = {.type = KEY_CHOICE, .words = field_names};

	while (text) {
		uint64_t index;

		if (!key_parse(&field, strsep(&text, "+"), &index, error))
			return false;
		*fields |= 1U << index;
	}
	return true;
}

bool key_fields_parse(const char *text, struct tiered *fields, struct error *error)
{
	char *copy = strdup(text);
	bool parsed = copy || error_no_memory(error);

	*fields = (struct tiered){0};
	for (char *rest = copy; parsed && rest;) {
		if (fields->count < ARRAY_LENGTH(fields->values))
			parsed = parse_set(strsep(&rest, "/"), &fields->values[fields->count++],
					   error);
		else
			parsed = error_input(error, "there are too many tiers; give at most %d",
					     TIERED_MAX);
	}
	free(copy);
	return parsed;
}
