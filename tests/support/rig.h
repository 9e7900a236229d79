/* A fabric with its traffic, for tests that drive it by hand. EAL must be running. */
#pragma once

#include "fabric/fabric.h"
#include "run/setup.h"
#include "support/suite.h"

#define RIG_FAULTS 4

struct rig_options {
	const char *fabric, *traffic;
	const char *fabric_keys, *scheme, *transport; /* Or NULL. */
	char faults[RIG_FAULTS][128];		      /* Up to the first that is empty. */
	ps_t interval;
	bool captures;
	bool mirrors;	  /* The first link is mirrored, to nowhere. */
	bool endless;	  /* The fabric is made as a live one is. */
	uint64_t payload; /* Or 0. */
	unsigned shards;  /* Or 0 for one. Nodes are dealt to them at random, by `seed`. */
	uint64_t seed;
};

struct rig {
	struct spec specs[2 + RIG_FAULTS];
	struct setup setup;
	struct fabric *fabric;
	uint64_t seed;

	struct capture_writer *capture;
	FILE *stream;
	char *captured; /* Up to date once `stream` is flushed. */
	size_t captured_size;
	struct capture_writer *mirror;
	FILE *mirror_stream;
};

struct rig *rig_create(struct rig_options options);
void rig_destroy(struct rig *rig);

/* Clears the counters too. */
void rig_finish(struct rig *rig, struct counters *counters);

/* The number of the port that sends from one node to another. */
uint32_t rig_port(const struct rig *rig, const char *from, const char *to);

/* When something next happens, or WIDE_NEVER. */
wide_ps rig_next(const struct rig *rig);

/* Runs the next window, making it no longer than `length`. Returns its end. */
wide_ps rig_step(struct rig *rig, ps_t length);

/* Runs all that happens before `end`, and counts. The caller clears the counters. */
struct counters rig_run(struct rig *rig, wide_ps end);

/* All counters, the timeline and the capture. */
void assert_same_results(struct rig *rig_a, const struct counters *a, struct rig *rig_b,
			 const struct counters *b);

/* Options for a small random fabric with mixed links, tight buffers and up-down routes, and a flow
 * list for it in which some flows wait for others. */
struct rig_options rig_random_options(uint64_t seed);

/* The same or a collective on a generated fabric, with any flow control, forwarding, scheme,
 * transport and faults. Where a fault is for ever, no flow waits for another. */
struct rig_options rig_rough_options(uint64_t seed);
