/* What a switch does as a router: it lowers the TTL, and answers with ICMP. */
#pragma once

#include "topo/fault.h"
#include "traffic/job.h"

struct responder;

/* `interval` is the fabric's time that a switch takes to earn one more answer. */
struct responder *responder_create(const struct topo *topo, ps_t interval, struct error *error);
void responder_destroy(struct responder *responder);

/* Sees that a way to a switch is known, before a frame for it is fed. False if memory runs out. */
bool responder_expect(struct responder *responder, uint32_t node, const fault_list *faults,
		      wide_ps now);

/* `target` is the node that has the frame's destination address, or TOPO_NONE. The frame's `dst`
 * matters only if that is a host. One that is too long has been cut to max-frame. `longest` is the
 * longest frame that the target's port can send, and is 0 while the port is down. */
struct verdict responder_inspect(struct responder *responder, struct job_switch *at,
				 struct frame *frame, uint32_t target, uint32_t longest);

/* Writes the `ttl` of a frame's struct frame_detail, if it has one, into its bytes. */
void responder_settle_ttl(struct frame *frame);
