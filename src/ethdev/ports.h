/* A live fabric's ports, as one job. Its clock calls ports_read(), runs the fabric, and calls
 * ports_regulate() and ports_write(). Times are the fabric's, and all calls are made on one thread.
 */
#pragma once

#include "base/histogram.h"
#include "topo/fault.h"
#include "traffic/job.h"

struct fabric;
struct live_flow;
struct ports;

struct ports_config {
	const char *const *texts; /* Each is HOSTS=DEVICE[,key=value...], and outlives the ports. */
	size_t count;
	double slowdown;
	bool own_port; /* weft wrote the one text, so an error in it does not quote it. */
};

/* Needs no EAL. Destroying the job destroys the ports, and closes them. */
struct ports *ports_create(const struct ports_config *config, const struct job_setting *setting,
			   struct error *error);
struct job *ports_job(struct ports *ports);

/* What these devices need of EAL. */
struct ports_needs {
	const char *options;
	size_t bytes;
	unsigned lcores;
};

struct ports_needs ports_needs(const struct ports *ports);

/* `faults` are the run's, and are looked at between windows. The fabric's `workers` have the first
 * lcores. */
bool ports_open(struct ports *ports, const fault_list *faults, unsigned workers,
		struct error *error);

/* The kernel's name for an open port's interface, or NULL. */
const char *ports_interface(const struct ports *ports, size_t port);

/* A descriptor that is readable when the port has frames, or -1 if it must be polled. */
int ports_descriptor(const struct ports *ports, size_t port);

/* Gives a host its MAC address, which is then not learnt. */
void ports_set_mac(struct ports *ports, uint32_t host, const uint8_t mac[6]);

/* Takes a burst from each port, unless the last is still to be fed. Returns whether it took any.
 * They are fed at the time that ports_stamp() then gives them. */
bool ports_read(struct ports *ports);
void ports_stamp(struct ports *ports, wide_ps now);

/* Pauses and resumes the ports' peers and the fabric, which has run all before `now`. */
void ports_regulate(struct ports *ports, struct fabric *fabric, wide_ps now);

/* Hands the devices what has arrived at their hosts. The fabric has run all before `reached`. */
void ports_write(struct ports *ports, wide_ps reached, wide_ps now);

/* When either of those two has something to do though no frame arrives, or WIDE_NEVER. */
wide_ps ports_due(const struct ports *ports);

/* Adds the devices' own counters to the job's. With WIDE_NEVER for `now`, it first writes even
 * what waits for an answer. */
void ports_settle(struct ports *ports, wide_ps now);

/* Starts the counters afresh. */
void ports_reset(struct ports *ports);

/* Says whether, from now on, frames with the same headers take the same path. Links then need to
 * look at only a flow's first. Say it again after a reset, and whenever paths change. */
void ports_set_steady(struct ports *ports, bool steady);

/* As heavy_flows_list(), since the last reset. */
size_t ports_heaviest(struct ports *ports, wide_ps since, const struct live_flow **list,
		      size_t most);

/* How long after their arrival frames were written. */
struct distribution ports_lateness(const struct ports *ports);

/* The pause frames of a port since the last reset, with those that end a pause. */
struct port_pauses {
	const char *device; /* NULL unless the port has pause=on. */
	uint64_t sent, received;
};

struct port_pauses ports_pauses(const struct ports *ports, size_t port);

/* Frames that the devices had no room for, up to the last ports_settle(). */
uint64_t ports_missed(const struct ports *ports);
