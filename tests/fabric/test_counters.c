/* The timeline, links' flows, and counting afresh. */
#include "fabric/node/path.h"
#include "fabric/state.h"
#include "support/audit.h"
#include "support/figures.h"

static ps_t overlap(ps_t start, ps_t end, ps_t from, ps_t to)
{
	return ps_min(ps_max(end, from), to) - ps_min(ps_max(start, from), to);
}

/* How many of `most` things, the first at `first` and then one each wire time, are before `time`.
 */
static uint64_t count_before(ps_t time, ps_t first, uint64_t most)
{
	return time <= first ? 0 : ps_min((time - first + WIRE - 1) / WIRE, most);
}

START_TEST(the_timeline_of_two_senders_follows_from_their_wire_times)
{
	const ps_t interval = 250000, joined = WIRE + LINK + SWITCH;
	struct rig *rig = rig_create((struct rig_options){
		.fabric = ONE_LEAF, .traffic = "incast:size=81920", .interval = interval});
	struct counters counters = rig_run(rig, WIDE_NEVER);
	const struct timeline_counters *rows = &counters.timeline;

	ck_assert_uint_eq(rows->n_rows, (39 * WIRE + TRIP) / interval + 1);
	for (uint32_t row = 0; row < rows->n_rows; row++) {
		ps_t from = row * interval, to = from + interval;

		ck_assert_uint_eq(rows->delivered[row],
				  overlap(TRIP - WIRE, TRIP + 39 * WIRE, from, to) *
					  TIMELINE_BYTE_PARTS / 20);
		ck_assert_uint_eq(
			rows->queued_bytes[row],
			LENGTH * (2 * count_before(to, joined, 20) - count_before(to, joined, 40)));
		for (uint32_t i = 0; i < rows->n_stages; i++) {
			ps_t up = 2 * overlap(0, 20 * WIRE, from, to);
			ps_t down = overlap(joined, joined + 40 * WIRE, from, to);

			ck_assert_uint_eq(rows->busy[row * rows->n_stages + i],
					  (rows->stages[i].from_tier ? 0 : up) +
						  (rows->stages[i].to_tier ? 0 : down));
		}
	}
	rig_finish(rig, &counters);
}
END_TEST

/* Between two pods of a fat-tree with k = 8, a flow has 1 + 4 + 16 links up, and as many down. */
START_TEST(a_long_flow_is_counted_once_on_each_link_that_it_is_spread_over)
{
	const uint32_t links = 2 * (1 + 4 + 16), hosts = 128;
	struct rig *rig = rig_create((struct rig_options){.fabric = "fat-tree:k=8",
							  .traffic = "shift:by=64,size=600kB",
							  .scheme = "spray",
							  .payload = 1024,
							  .shards = (unsigned)_i});
	const struct network *network = &rig->fabric->network;
	struct counters counters = rig_run(rig, 10 * PS_PER_US);
	const struct flow *flow =
		links_lane(&network->links, network->nodes[0].first_port, 0)->line.head;
	uint64_t counted = 0;

	/* The first host is still sending, and its frames are no longer looked up. */
	ck_assert(flow && flow->frame_flags & FRAME_FOLLOWS);
	counters_clear(&counters);
	counters = rig_run(rig, WIDE_NEVER);
	ck_assert_uint_eq(path_count_links(network, 0, 64, links), links);
	ck_assert_uint_eq(path_count_links(network, 0, 64, links - 1), 0);
	ck_assert_uint_eq(path_count_links(network, 0, 1, links), 2);
	for (uint32_t port = 0; port < network->topo->n_ports; port++)
		counted += counters.links[port].flows;
	ck_assert_uint_eq(counted, (uint64_t)hosts * links);
	rig_finish(rig, &counters);
}
END_TEST

START_TEST(after_a_reset_only_what_follows_is_counted)
{
	const ps_t at = 50 * WIRE + 10;
	struct rig *rig = rig_create((struct rig_options){
		.fabric = ONE_LEAF,
		.traffic = scratch_text("flows.csv", "src,dst,bytes\n0,1,409600\n")});
	struct counters counters = rig_run(rig, at);
	struct error error;

	counters_clear(&counters);
	ck_assert(fabric_reset(rig->fabric, at, &error));
	counters = rig_run(rig, WIDE_NEVER);
	ck_assert(counters.elapsed == 99 * WIRE + TRIP - at);
	ck_assert_uint_eq(counters.delivered, 100 - count_before(at, TRIP, 100));
	ck_assert_uint_eq(counters.sent, counters.delivered);
	ck_assert_uint_eq(counters.links[0].packets, 100 - count_before(at, WIRE + LINK, 100));
	ck_assert_uint_eq(counters.links[0].busy, 100 * WIRE - at);
	rig_finish(rig, &counters);
}
END_TEST

/* The rows' wire time is the links', and the queues end empty. */
static void check_timeline(const struct rig *rig, const struct counters *counters, unsigned seed)
{
	const struct timeline_counters *rows = &counters->timeline;
	ps_t busy = 0;

	require(rows->n_rows <= 400 && rows->n_rows * rows->interval >= counters->elapsed);
	for (size_t i = 0; i < (size_t)rows->n_rows * rows->n_stages; i++)
		busy += rows->busy[i];
	for (uint32_t i = 0; i < rig->setup.topo->n_ports; i++)
		busy -= counters->links[i].busy;
	require(counters->dropped || busy == 0);
	require(counters->dropped || !rows->n_rows || !rows->queued_bytes[rows->n_rows - 1]);
}

static void check_parts(const struct rig *rig, const struct counters parts[2],
			const struct counters *whole, unsigned seed)
{
	require(parts[0].delivered + parts[1].delivered == whole->delivered);
	require(parts[0].dropped + parts[1].dropped == whole->dropped);
	require(parts[1].in_flight == whole->in_flight);
	for (uint32_t i = 0; i < rig->setup.topo->n_ports; i++) {
		const struct link_counters *first = &parts[0].links[i],
					   *second = &parts[1].links[i];

		require(first->bytes + second->bytes == whole->links[i].bytes);
		require(first->lost + second->lost == whole->links[i].lost);
		require(first->pauses + second->pauses == whole->links[i].pauses);
	}
}

/* A reset forgets the flows that have ended. The others end when they would have. */
static void check_flows(const struct counters *after, const struct counters *whole, wide_ps at,
			unsigned seed)
{
	uint64_t kept = 0;

	for (uint64_t i = 0; i < whole->n_flows; i++) {
		if (whole->flows[i].end < at)
			continue;
		require(kept < after->n_flows && after->flows[kept].end == whole->flows[i].end);
		kept++;
	}
	require(kept == after->n_flows);
}

START_TEST(a_reset_splits_the_counts_and_changes_nothing_else)
{
	for (unsigned seed = 0; seed < seed_count(40); seed++) {
		struct rig_options options = rig_rough_options(seed);
		struct rig *plain = rig_create(options);
		struct counters whole = rig_run(plain, WIDE_NEVER), parts[2];
		wide_ps at = 1 + whole.elapsed / (2 + seed * seed % 97);
		struct error error;

		options.shards = 1 + seed % 3;

		struct rig *rig = rig_create(options);

		parts[0] = rig_run(rig, at);
		require(fabric_reset(rig->fabric, at, &error));
		parts[1] = rig_run(rig, WIDE_NEVER);
		check_parts(rig, parts, &whole, seed);
		check_flows(&parts[1], &whole, at, seed);
		if (!whole.in_flight) {
			check_timeline(rig, &whole, seed);
			check_timeline(rig, &parts[1], seed);
		}
		counters_clear(&parts[0]);
		rig_finish(rig, &parts[1]);
		rig_finish(plain, &whole);
	}
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_test(tests, the_timeline_of_two_senders_follows_from_their_wire_times);
	tcase_add_loop_test(tests, a_long_flow_is_counted_once_on_each_link_that_it_is_spread_over,
			    1, 3);
	tcase_add_test(tests, after_a_reset_only_what_follows_is_counted);
	tcase_add_test(tests, a_reset_splits_the_counts_and_changes_nothing_else);
}
