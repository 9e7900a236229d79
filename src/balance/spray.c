/* Each frame takes the next member. The turn is kept for each destination: with one turn for the
 * whole group, flows that interleave evenly would each keep to a few members. So would data that
 * alternates with ACKs for the same destination, and so those have a turn of their own. */
#include "balance/murmur3.h"
#include "balance/state.h"

static uint32_t pick_in_turn(struct balancer *balancer, const struct choice *choice)
{
	struct hash_key key;
	bool fresh;

	hash_key_of_turn(choice->frame, &key);

	struct ledger_entry *turn = ledger_touch(&balancer->ledger, &key, 0, PS_NEVER, &fresh);

	if (!turn)
		return 0;
	if (fresh)
		turn->value = murmur3(key.bytes, key.size, balancer->hasher.seed);
	turn->value %= choice->members.count;
	return turn->value++;
}

const struct method spray_method = {
	.pick = pick_in_turn,
	.host_spraying = SPRAY_IN_TURN,
	.splits_flows = true,
};
