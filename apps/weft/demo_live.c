#include "demo_live.h"

#include <sys/wait.h>

#include "demo_guide.h"
#include "lab/lab.h"
#include "lab/namespace_process.h"
#include "lab_launch.h"
#include "report/terminal.h"

#define GENERATED "uniform:from=0-3,to=4-7,flows=32,size=1GB"
#define LEAST_GAIN 1.4 /* Full links give about twice as much. */

/* A frame costs the machine about the same at any size, so the hosts send jumbo frames. Buffers
 * hold all that the senders' windows allow, so that nothing is lost, and the uplinks have frames
 * to send while the machine is busy with something else. */
#define MTU "9000"
#define BUFFER "16MB"

/* The lab's process 1 is this program. */
struct demo {
	const char *fabric, *story;
	const char *check; /* A script that succeeds if the programs are installed. */
	const char *remedy;
	const char *script;
};

/* A client tries again until its server listens. The kernel's work for TCP is by the super-frame,
 * and it is done on weft's thread. Linux gives a slow stream super-frames of only two frames, so
 * the streams are few, and their hosts are told to fill them. */
static const struct demo iperf = {
	"fat-tree:k=4,rate=5G/5G/500M,buffer=" BUFFER,
	"The four hosts of one pod of a fat-tree send 32 %s to another pod.\n"
	"The pod has four uplinks to the core, of 500 Mb/s each.\n",
	"command -v iperf3 >/dev/null",
	"iperf3 is not installed; install it, as with `sudo apt install iperf3`",
	"exec >/dev/null 2>&1 </dev/null\n"
	"for i in 0 1 2 3; do\n"
	"  /proc/1/exe ctl exec h$((i + 4)) iperf3 --server &\n"
	"  /proc/1/exe ctl exec h$i sh -c \"echo 7 >/proc/sys/net/ipv4/tcp_min_tso_segs\n"
	"    until iperf3 --client h$((i + 4)) --parallel 8 "
	"--zerocopy --window 256K --congestion reno --time 60; do sleep 0.1; done\" &\n"
	"done\n"
	"wait\n",
};

/* In a build folder, weft-mpi is in the folder beside weft's. */
#define FIND_WEFT_MPI \
	"program=$(readlink /proc/$PPID/exe); program=${program%/*}\n" \
	"program=$(PATH=$program:$program/../weft-mpi:$PATH; command -v weft-mpi)"

/* With two ranks on each host, 64 connections leave a pod: enough for a hash to spread well. */
static const struct demo mpi = {
	"fat-tree:k=4,rate=1G/1G/100M,buffer=" BUFFER,
	"Sixteen %s in two pods of a fat-tree run one all-to-all after another.\n"
	"Each pod has four uplinks to the core, of 100 Mb/s each.\n",
	FIND_WEFT_MPI " && command -v mpirun >/dev/null",
	"it needs mpirun and weft-mpi; install the package weft-mpi, or build weft with "
	"libopenmpi-dev installed",
	FIND_WEFT_MPI
	"\nhead -n 8 $WEFT_HOSTFILE >$WEFT_HOSTFILE.8\n"
	"exec mpirun --hostfile $WEFT_HOSTFILE.8 -n 16 \"$program\" all-to-all 256KiB 1000 "
	"</dev/null 2>/run/weft-lab/mpirun.log",
};

static pid_t start_script(void *script, struct error *error)
{
	return process_start((char *[]){"sh", "-c", script, NULL}, error);
}

static bool can_run(const struct demo *demo, struct error *error)
{
	if (!lab_probe(error))
		return false;

	pid_t shell = start_script((char *)demo->check, error);
	int status = 1;

	if (shell > 0)
		waitpid(shell, &status, 0);
	return !status || error_machine(error, "%s", demo->remedy);
}

static bool begin(void *context, struct live *live, struct control *control, struct error *error)
{
	(void)control;
	return guide_begin(context, live, error);
}

static void end(void *context, struct live *live)
{
	(void)live;
	guide_end(context);
}

static void conclude(const struct demo *demo, const struct guide *guide, bool real)
{
	struct terminal terminal = terminal_of(stdout);
	double gain = guide->rates_bps[1] / guide->rates_bps[0];

	terminal_print(&terminal, STYLE_STRONG,
		       "\nOn the same links, the salted fabric carries %.1f times as much.\n",
		       gain);
	if (gain < LEAST_GAIN)
		puts("Four uplinks can carry twice as much as two, but the traffic did not fill "
		     "them.\n"
		     "Try again when this machine is less busy.");
	printf("\nTry next:\n  weft %s %s %s --scheme " GUIDE_FIRST_SCHEME "\n",
	       real ? "lab" : "run", demo->fabric, real ? "--mtu " MTU : "shift:by=4,qps=32");
}

static enum status play(const struct demo *demo, const char *senders, bool real,
			const struct arguments *arguments, struct error *error)
{
	struct terminal terminal = terminal_of(stdout);
	struct arguments own = *arguments;
	struct guide guide = {0};
	struct lab_plan lab = {{start_script, (char *)demo->script, false},
			       begin,
			       end,
			       &guide,
			       .port_keys = ",mtu=" MTU ",host-queue=" BUFFER};

	own.operands = (text_list){(const char *[]){demo->fabric, GENERATED}, real ? 1 : 2, 2};
	own.scheme = GUIDE_FIRST_SCHEME;
	own.quiet = true;
	terminal_print(&terminal, STYLE_STRONG, "Hash polarization and its cure, live\n");
	printf(demo->story, senders);
	fflush(stdout);
	if (real)
		lab_launch(&own, &lab, error);
	else
		live_launch_unpublished(
			&own, &(struct live_plan){.begin = begin, .end = end, .context = &guide},
			error);
	if (!error->kind)
		*error = guide.error;
	if (guide.finished)
		conclude(demo, &guide, real);
	return STATUS_DONE;
}

enum status demo_live(const struct arguments *arguments, struct error *error)
{
	struct error obstacle = {0};
	bool real = can_run(&iperf, &obstacle);

	if (!real) {
		warnings_add(&printed_warnings, "%s", obstacle.text);
		warnings_add(&printed_warnings, "going on with generated traffic");
	}
	return play(&iperf, real ? "iperf3 streams" : "generated flows", real, arguments, error);
}

enum status demo_mpi(const struct arguments *arguments, struct error *error)
{
	return can_run(&mpi, error) ? play(&mpi, "MPI ranks", true, arguments, error)
				    : STATUS_MACHINE_FAILED;
}
