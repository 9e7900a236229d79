/* The flows found among frames that come from outside, and what became of each. */
#pragma once

#include "traffic/job.h"
#include "traffic/key_table.h"

struct seen_flow {
	wide_ps start, last_offered, last_arrival;
	uint64_t bytes;
	uint64_t sent, delivered;
	uint64_t path;	     /* As a struct frame_detail has it, or 0. */
	uint32_t qp;	     /* The queue pair of its first frame. */
	uint32_t connection; /* That queue pair's. */
	uint32_t src, dst;   /* Hosts. */
};

/* A zeroed one is empty. Flows are numbered from 0 in order of first appearance. */
struct flow_table {
	struct key_table keys;
	ARRAY(struct seen_flow) flows;
	ARRAY(struct first_fragment) fragments;
	/* Frames need keep their order only within a connection: a flow inside a tunnel, a RoCE
	 * queue pair, or else the whole flow. Each has the highest sequence number that has
	 * arrived. */
	ARRAY(uint64_t) furthest;
	struct key_table inner_keys;	   /* Of the connections that a flow does not name. */
	ARRAY(uint32_t) inner_connections; /* By the number of such a key. */
	uint64_t reordered;
	ARRAY(struct active_periods) periods; /* Of the first flows. */
};

void flow_table_clear(struct flow_table *table);

/* A search that has begun, so that its flow is in the cache by the time that it is wanted. */
struct flow_search {
	struct scoped_key tuple;
	uint32_t guess;
};

/* For the flow of `key`'s 5-tuple within `scope`. */
void flow_table_search(const struct flow_table *table, const struct flow_key *key, uint32_t scope,
		       struct flow_search *search);

/* Finds the flow, or adds it with nothing sent, for the caller to
 * give it hosts. Returns its number, or KEY_TABLE_NONE if memory runs out. */
uint32_t flow_table_find(struct flow_table *table, const struct flow_search *search);

/* The connection of a frame that is about to be sent, or KEY_TABLE_NONE if memory runs out. */
uint32_t flow_table_connection(struct flow_table *table, uint32_t number,
			       const struct headers *headers);

/* Counts a frame that is ready, and returns its sequence number. A frame that was held back is
 * still offered at its timestamp, or a flow that fills the read-ahead would seem to keep up. */
uint64_t flow_table_send(struct flow_table *table, uint32_t number, uint32_t length, wide_ps ready,
			 wide_ps timestamp);
void flow_table_deliver(struct flow_table *table, uint32_t number, uint32_t connection,
			uint64_t sequence, wide_ps at);

/* Notes when a frame that was delivered was under way. */
void flow_table_note_period(struct flow_table *table, uint32_t number, wide_ps ready, wide_ps end,
			    uint32_t length);

/* Keeps a frame's headers if it is among the first to begin a fragmented datagram. Returns false
 * if memory runs out. */
bool flow_table_note_fragment(struct flow_table *table, uint32_t number,
			      const struct headers *headers);

/* Fills in all but the job. A flow has ended if all that it sent has arrived. */
void flow_table_record(const struct flow_table *table, uint32_t number, struct flow_record *record);
