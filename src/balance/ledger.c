/* An open-addressed table. Idle entries are dropped only when it is rebuilt, which changes no
 * choice, since an idle entry counts as absent anyway. DPDK's rte_hash does not fit: its size is
 * fixed when it is made, and a fabric has thousands of these, most of them small. */
#include "balance/ledger.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"

#define LEAST_CAPACITY 8

/* Two of a million keys at one switch share a digest once in 30 million runs. */
static uint64_t digest_of(const struct hash_key *key)
{
	uint64_t digest = key->size * UINT64_C(0x9e3779b97f4a7c15);

	for (size_t at = 0; at < key->size; at += sizeof(uint64_t)) {
		uint64_t word;

		memcpy(&word, key->bytes + at, sizeof(word));
		digest = random_mix(digest ^ word);
	}
	return digest ? digest : 1;
}

static struct ledger_entry *slot_for(const struct ledger *ledger, uint64_t digest)
{
	uint32_t mask = ledger->capacity - 1;
	uint32_t i = digest & mask;

	while (ledger->slots[i].digest && ledger->slots[i].digest != digest)
		i = (i + 1) & mask;
	return &ledger->slots[i];
}

static bool is_live(const struct ledger_entry *entry, ps_t now, ps_t lifetime)
{
	return entry->digest && now - entry->used_at < lifetime;
}

/* Leaves the table at most half full. */
static COLD bool rebuild(struct ledger *ledger, ps_t now, ps_t lifetime)
{
	struct ledger rebuilt = {.capacity = LEAST_CAPACITY, .failed = ledger->failed};

	for (uint32_t i = 0; i < ledger->capacity; i++)
		rebuilt.count += is_live(&ledger->slots[i], now, lifetime);
	if (rebuilt.count > UINT32_MAX / 4)
		return false;
	while (rebuilt.capacity < 2 * rebuilt.count)
		rebuilt.capacity *= 2;
	rebuilt.slots = calloc(rebuilt.capacity, sizeof(*rebuilt.slots));
	if (!rebuilt.slots)
		return false;
	for (uint32_t i = 0; i < ledger->capacity; i++)
		if (is_live(&ledger->slots[i], now, lifetime))
			*slot_for(&rebuilt, ledger->slots[i].digest) = ledger->slots[i];
	free(ledger->slots);
	*ledger = rebuilt;
	return true;
}

struct ledger_entry *ledger_touch(struct ledger *ledger, const struct hash_key *key, ps_t now,
				  ps_t lifetime, bool *fresh)
{
	if (ledger->count >= ledger->capacity / 4 * 3 &&
	    (ledger->failed || !rebuild(ledger, now, lifetime))) {
		ledger->failed = true;
		return NULL;
	}

	uint64_t digest = digest_of(key);
	struct ledger_entry *entry = slot_for(ledger, digest);

	*fresh = !is_live(entry, now, lifetime);
	ledger->count += !entry->digest;
	entry->digest = digest;
	entry->used_at = now;
	return entry;
}

const struct ledger_entry *ledger_find(const struct ledger *ledger, const struct hash_key *key)
{
	const struct ledger_entry *entry = ledger->count ? slot_for(ledger, digest_of(key)) : NULL;

	return entry && entry->digest ? entry : NULL;
}

void ledger_prefetch(const struct ledger *ledger, size_t touches)
{
	size_t bytes = ledger->capacity * sizeof(*ledger->slots);

	for (size_t at = 0; bytes <= touches * CACHE_LINE && at < bytes; at += CACHE_LINE)
		memory_prefetch((const char *)ledger->slots + at);
}

void ledger_clear(struct ledger *ledger)
{
	free(ledger->slots);
	*ledger = (struct ledger){0};
}
