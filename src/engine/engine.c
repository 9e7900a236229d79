#include "engine/engine.h"

#include <stdalign.h>
#include <stdlib.h>

#include "base/memory.h"
#include "engine/exchange.h"
#include "engine/team.h"

/* Past the first, the epoch moves as soon as the fabric is empty. The second leaves 64 bits room
 * for the longest latencies that input may name. */
#define EPOCH_RIPE (UINT64_C(1) << 62)
#define EPOCH_LIMIT (UINT64_C(1) << 63)

static_assert(EPOCH_RIPE > PS_INPUT_MAX, "generated traffic starts within the first epoch");

struct worker {
	alignas(64) struct shard *shard;
	uint64_t events;
};

struct engine {
	struct fabric *fabric;
	struct exchange *exchange;
	struct team *team;
	struct engine_tuning tuning;
	struct round round;
	wide_ps now;
	uint64_t last_events;
	unsigned n_workers;
	struct worker workers[];
};

struct engine_tuning engine_default_tuning(const struct topo *topo, unsigned workers)
{
	/* A busy port posts some ten events a round, and perhaps half of the ports lead away. */
	uint64_t expected = UINT64_C(5) * topo->n_ports / workers / workers;
	unsigned size = 256;

	while (size < expected)
		size *= 2;
	return (struct engine_tuning){.ring_size = size,
				      .least_shared_events = UINT64_C(64) * workers};
}

static void work(void *context, unsigned index)
{
	struct engine *engine = context;
	struct worker *worker = &engine->workers[index];

	exchange_receive(engine->exchange, index);
	worker->events = shard_run(worker->shard, &engine->round);
	exchange_send(engine->exchange, index);
}

struct engine *engine_create(struct fabric *fabric, struct engine_tuning tuning,
			     struct error *error)
{
	unsigned count = fabric_n_shards(fabric);
	struct engine *engine = memory_aligned(1, sizeof(*engine) + count * sizeof(struct worker));

	if (!engine) {
		error_no_memory(error);
		return NULL;
	}
	*engine = (struct engine){.fabric = fabric, .tuning = tuning, .n_workers = count};
	for (unsigned i = 0; i < count; i++)
		engine->workers[i] = (struct worker){fabric_shard(fabric, i), 0};
	engine->exchange = exchange_create(fabric, tuning.ring_size, error);
	if (engine->exchange)
		engine->team = team_create(count, work, engine, error);
	if (!engine->team) {
		engine_destroy(engine);
		return NULL;
	}
	return engine;
}

void engine_destroy(struct engine *engine)
{
	if (!engine)
		return;
	team_destroy(engine->team);
	exchange_destroy(engine->exchange);
	free(engine);
}

/* Returns the earlier of the two. */
static ps_t find_next(const struct engine *engine, ps_t next[SIDES])
{
	next[0] = next[1] = PS_NEVER;
	for (unsigned i = 0; i < engine->n_workers; i++)
		shard_lower_next(engine->workers[i].shard, next);
	return ps_min(next[0], next[1]);
}

static ps_t next_event(const struct engine *engine)
{
	ps_t next[SIDES];

	return find_next(engine, next);
}

wide_ps engine_next(const struct engine *engine)
{
	return fabric_next(engine->fabric, next_event(engine));
}

static bool keep_epoch_near(struct engine *engine, wide_ps start, struct error *error)
{
	wide_ps since = start - fabric_epoch(engine->fabric);

	if (since >= EPOCH_RIPE && next_event(engine) == PS_NEVER &&
	    fabric_move_epoch(engine->fabric, start))
		return true;
	if (since >= EPOCH_LIMIT)
		return error_input(error,
				   "the traffic keeps the fabric busy for over 106 days, which "
				   "is more than weft can time; send less, or use --until");
	return true;
}

/* Returns false if memory has run out. */
static bool run_round(struct engine *engine)
{
	bool failed = false;

	/* A shard that is alone has nothing to exchange. */
	if (engine->n_workers == 1) {
		shard_run(engine->workers->shard, &engine->round);
		return !shard_failed(engine->workers->shard);
	}
	if (engine->last_events >= engine->tuning.least_shared_events)
		team_round(engine->team);
	else
		for (unsigned i = 0; i < engine->n_workers; i++)
			work(engine, i);
	exchange_overflow(engine->exchange);
	engine->last_events = 0;
	for (unsigned i = 0; i < engine->n_workers; i++) {
		engine->last_events += engine->workers[i].events;
		failed |= shard_failed(engine->workers[i].shard);
	}
	return !failed;
}

static void run_window(struct engine *engine, ps_t end)
{
	ps_t next[SIDES];

	while (find_next(engine, next) < end) {
		engine->round = fabric_round(engine->fabric, next, end);
		if (!run_round(engine))
			return;
	}
}

bool engine_step(struct engine *engine, wide_ps limit, struct error *error)
{
	wide_ps start = engine_next(engine);

	if (!keep_epoch_near(engine, start, error))
		return false;
	if (fabric_checks_deadlock_at(engine->fabric, start))
		engine_settle(engine);

	wide_ps end = fabric_begin(engine->fabric, start, error);

	if (!end)
		return false;
	engine->now = end < limit ? end : limit;
	if (!fabric_release(engine->fabric, engine->now, error))
		return false;
	run_window(engine, (ps_t)(engine->now - fabric_epoch(engine->fabric)));
	return fabric_collect(engine->fabric, error) &&
	       (engine_next(engine) != WIDE_NEVER ||
		fabric_check_final_deadlock(engine->fabric, error));
}

struct fabric *engine_fabric(const struct engine *engine)
{
	return engine->fabric;
}

bool engine_deadlocked(const struct engine *engine)
{
	return fabric_deadlocked(engine->fabric);
}

wide_ps engine_now(const struct engine *engine)
{
	return engine->now;
}

void engine_settle(struct engine *engine)
{
	for (unsigned i = 0; i < engine->n_workers; i++)
		exchange_receive(engine->exchange, i);
}
