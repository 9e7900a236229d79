/* What holds on every fabric at every instant, checked against the fabric's own state. */
#include <stdlib.h>

#include "base/random.h"
#include "fabric/state.h"
#include "support/audit.h"

#define SEEDS seed_count(60)

/* What a link has sent, and so the earliest that it may send again. */
struct meter {
	uint64_t packets, bytes;
	double free_at;
};

static void check_rate(const struct fabric *fabric, uint32_t number, struct meter *meter, ps_t now,
		       unsigned seed)
{
	const struct port *counted = &fabric->network.links.ports[number];
	double bits = 8.0 * (double)(counted->bytes - meter->bytes + 24);
	double rate = (double)topo_port_link(fabric->network.topo, number)->rate_bps;

	if (counted->packets == meter->packets)
		return;
	require(counted->packets == meter->packets + 1);
	require((double)now >= meter->free_at - 0.01);
	*meter = (struct meter){counted->packets, counted->bytes, (double)now + bits / rate * 1e12};
}

START_TEST(frames_and_credits_are_conserved_and_no_link_outruns_its_rate)
{
	for (unsigned seed = 0; seed < SEEDS; seed++) {
		struct rig *rig = rig_create(rig_random_options(seed));
		uint32_t n_ports = rig->setup.topo->n_ports;
		struct meter *meters = calloc(n_ports, sizeof(*meters));

		while (meters && rig_next(rig) != WIDE_NEVER) {
			ps_t now = (ps_t)rig_step(rig, 1) - 1;

			audit_conservation(rig->fabric, now + 1, seed);
			for (uint32_t i = 0; i < n_ports; i++)
				check_rate(rig->fabric, i, &meters[i], now, seed);
		}

		struct counters counters = rig_run(rig, WIDE_NEVER);

		require(counters.sent > 0 && counters.delivered == counters.sent);
		require(counters.flows_unfinished == 0);
		require(counters.reordered == 0);
		require(audit_objects_in_use(rig->fabric) == 0);
		counters_clear(&counters);
		free(meters);
		rig_destroy(rig);
	}
}
END_TEST

/* From a picosecond to 16 us, with every order of magnitude as likely. */
static ps_t window_length(unsigned seed, uint64_t step)
{
	return 1 + (random_draw(seed, RANDOM_TEST, 1, step) >> (40 + step % 24));
}

static void assert_windows_and_shards_change_nothing(struct rig_options options, unsigned seed)
{
	struct rig *plain = rig_create(options);

	options.shards = 2 + seed % 4;

	struct rig *cut = rig_create(options);

	for (uint64_t i = 0; rig_next(cut) != WIDE_NEVER; i++)
		rig_step(cut, window_length(seed, i));

	struct counters a = rig_run(plain, WIDE_NEVER), b = rig_run(cut, WIDE_NEVER);

	assert_same_results(plain, &a, cut, &b);
	rig_finish(plain, &a);
	rig_finish(cut, &b);
}

START_TEST(results_depend_on_neither_windows_nor_shards)
{
	static const char *const stateful[] = {"spray", "adaptive", "flowlet:gap=200ns"};

	for (unsigned seed = 0; seed < SEEDS; seed++) {
		struct rig_options options = rig_random_options(seed);

		if (seed % 2)
			options.scheme = stateful[seed % 3];
		assert_windows_and_shards_change_nothing(options, seed);
	}
}
END_TEST

START_TEST(nor_do_they_with_faults_and_transports)
{
	for (unsigned seed = 0; seed < SEEDS; seed++) {
		struct rig_options options = rig_rough_options(seed);

		options.captures = seed % 4 == 0;
		assert_windows_and_shards_change_nothing(options, seed);
	}
}
END_TEST

/* From a picosecond to 67 us after the last, with every order of magnitude as likely. */
static wide_ps next_stop(wide_ps last, unsigned seed, uint64_t stop)
{
	return last + 4 * window_length(seed, seed + 5 * stop);
}

/* A mirror makes every switch look at every frame, and keep its own buffers under PFC. */
START_TEST(switches_that_decide_count_as_senders_that_write_ahead_do_at_any_time)
{
	for (unsigned seed = 0; seed < SEEDS; seed++) {
		struct rig_options options =
			seed % 2 ? rig_rough_options(seed) : rig_random_options(seed);

		options.mirrors = true;

		struct rig *plain = rig_create(options);

		options.mirrors = false;
		options.shards = 1 + seed % 3;

		struct rig *quick = rig_create(options);
		wide_ps end = 0;

		for (uint64_t stop = 0; end != WIDE_NEVER; stop++) {
			end = stop < 8 ? next_stop(end, seed, stop) : WIDE_NEVER;

			struct counters a = rig_run(plain, end), b = rig_run(quick, end);

			assert_same_results(plain, &a, quick, &b);
			counters_clear(&a);
			counters_clear(&b);
		}
		rig_destroy(plain);
		rig_destroy(quick);
	}
}
END_TEST

/* Gives a running fabric another scheme or, if that is NULL, slows its first host's link. */
static void change(struct rig *rig, const struct scheme *scheme, wide_ps now)
{
	const struct topo *topo = rig->setup.topo;
	struct error error;
	char fault[256];

	if (scheme) {
		ck_assert_msg(routers_set_scheme(rig->setup.routers, scheme, &error), "%s",
			      error.text);
		fabric_scheme_changed(rig->fabric, now);
		return;
	}
	snprintf(fault, sizeof(fault), "slow:a=%s,b=%s,rate=70M", topo->nodes[0].name,
		 topo->nodes[topo_far_node(topo, 0)].name);
	ck_assert_msg(spec_parse(&rig->specs[2], fault, &error) &&
			      faults_add(&rig->setup.faults, &rig->specs[2], topo, 1, now, &error),
		      "%s", error.text);
	fabric_faults_changed(rig->fabric, now);
}

START_TEST(a_live_fabric_that_recalls_its_paths_is_as_one_whose_switches_always_decided)
{
	struct error error;
	struct scheme *next[] = {scheme_create("unsalted", &error),
				 scheme_create("adaptive", &error), NULL};
	uint64_t recalled = 0;

	for (unsigned seed = 0; seed < SEEDS; seed++) {
		struct rig_options options =
			seed % 2 ? rig_rough_options(seed) : rig_random_options(seed);

		options.endless = true;
		options.scheme = seed % 5 < 2 ? "resilient" : NULL;
		options.faults[0][0] = 0;

		struct rig *deciding = rig_create(options);

		options.shards = 1 + seed % 3;

		struct rig *quick = rig_create(options);
		wide_ps now = next_stop(next_stop(0, seed, 0), seed, 1);

		fabric_scheme_changed(deciding->fabric, 0);

		struct counters a = rig_run(deciding, now), b = rig_run(quick, now);

		assert_same_results(deciding, &a, quick, &b);
		recalled += b.in_flight;
		counters_clear(&a);
		counters_clear(&b);
		change(deciding, next[seed / 6 % 3], now);
		change(quick, next[seed / 6 % 3], now);
		audit_conservation(quick->fabric, (ps_t)now, seed);
		a = rig_run(deciding, now + PS_PER_MS);
		b = rig_run(quick, now + PS_PER_MS);
		assert_same_results(deciding, &a, quick, &b);
		rig_finish(deciding, &a);
		rig_finish(quick, &b);
	}
	ck_assert_uint_gt(recalled, SEEDS);
	scheme_destroy(next[0]);
	scheme_destroy(next[1]);
}
END_TEST

static void check_ends(const struct rig *rig, const struct counters *counters, unsigned seed)
{
	const struct routes *routes = faults_routes(rig->fabric->faults);

	require(counters->in_flight == 0);
	audit_emptiness(rig->fabric, seed);
	if (!counters->has_transport) {
		require((counters->flows_unfinished == 0) == (counters->dropped == 0));
		return;
	}
	for (uint64_t i = 0; i < counters->n_flows; i++)
		require(counters->flows[i].end != WIDE_NEVER ||
			!routes_reach(routes, counters->flows[i].src, counters->flows[i].dst));
	require(audit_objects_in_use(rig->fabric) == 0);
}

START_TEST(under_any_fault_nothing_leaks_and_a_transport_ends_all_that_has_a_route)
{
	uint64_t drops[DROP_REASONS] = {0};

	for (unsigned seed = 0; seed < 2 * SEEDS; seed++) {
		struct rig_options options = rig_rough_options(seed);

		options.shards = 1 + seed % 3;

		struct rig *rig = rig_create(options);

		for (uint64_t i = 0; rig_next(rig) != WIDE_NEVER; i++)
			audit_conservation(rig->fabric, (ps_t)rig_step(rig, window_length(seed, i)),
					   seed);

		struct counters counters = rig_run(rig, WIDE_NEVER);

		/* Only the detours of a torus can wait in a circle. */
		if (counters.deadlock.count)
			require(topo_has_dateline(rig->setup.topo) && counters.in_flight);
		else
			check_ends(rig, &counters, seed);
		for (unsigned reason = 0; reason < DROP_REASONS; reason++)
			drops[reason] += counters.drops[reason];
		rig_finish(rig, &counters);
	}
	ck_assert(drops[DROP_NO_ROUTE] && drops[DROP_LINK_DOWN] && drops[DROP_LOSS] &&
		  drops[DROP_HEADROOM] && drops[DROP_QUEUE_FULL] && drops[DROP_WATCHDOG]);
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, frames_and_credits_are_conserved_and_no_link_outruns_its_rate);
	tcase_add_test(tests, results_depend_on_neither_windows_nor_shards);
	tcase_add_test(tests, nor_do_they_with_faults_and_transports);
	tcase_add_test(tests,
		       switches_that_decide_count_as_senders_that_write_ahead_do_at_any_time);
	tcase_add_test(
		tests,
		a_live_fabric_that_recalls_its_paths_is_as_one_whose_switches_always_decided);
	tcase_add_test(tests,
		       under_any_fault_nothing_leaks_and_a_transport_ends_all_that_has_a_route);
}
