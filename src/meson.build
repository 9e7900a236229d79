# A folder includes only those listed before it.
paths = []
foreach folder : ['base', 'packet', 'capture', 'balance', 'congestion', 'topo', 'route',
                  'analysis', 'traffic', 'fabric/core', 'fabric/transport', 'fabric/stats',
                  'fabric/link', 'fabric/node', 'fabric', 'ethdev',
                  'engine', 'lab', 'report', 'run', 'study', 'serve']
  foreach path : run_command(list_sources, folder, check: true).stdout().split()
    paths += path in paths ? [] : path
  endforeach
endforeach

# What every hop passes through is optimized as a whole when the program is linked. The objects
# also hold plain code, so the tests link quickly.
hot_paths = ['balance/hashed.c', 'balance/hasher.c', 'balance/key.c', 'balance/ledger.c',
             'balance/spray.c', 'base/histogram.c',
             'fabric/core/slab.c', 'packet/frame_pool.c', 'packet/pool.c',
             'packet/parse.c', 'packet/roce.c', 'route/router.c',
             'route/routes.c', 'ethdev/egress.c', 'ethdev/ingress.c', 'packet/ip.c',
             'ethdev/live_port.c', 'ethdev/ports.c', 'ethdev/queues.c', 'ethdev/recent_flows.c',
             'ethdev/responder.c', 'packet/super_frame.c', 'ethdev/tcp_train.c',
             'engine/engine.c', 'engine/wall_clock.c', 'ethdev/drivers/virtio_io.c',
             'packet/key_hash.c', 'packet/shared_payload.c', 'traffic/flow_table.c',
             'traffic/key_table.c', 'traffic/read_ahead.c', 'traffic/replay.c']
lto = get_option('hot_lto') and get_option('optimization') == '3' and cc.get_id() == 'gcc'
plain_link_args = lto ? ['-fno-lto'] : []

# DPDK names the oldest processor that it runs on, and gcc would otherwise tune for that one.
# Adding to a port's counters in pairs takes more instructions than adding to each.
tuning = cc.get_supported_arguments('-mtune=generic', '-fno-tree-slp-vectorize')

# A hop is many small functions, and calls were a tenth of its instructions.
inlining = ['--param=max-inline-insns-auto=120', '--param=inline-unit-growth=300',
            '--param=large-function-growth=400']

hot = []
sources = []
foreach path : paths
  if path.startswith('fabric/') or path in hot_paths
    hot += path
  else
    sources += path
  endif
endforeach

sources += custom_target('assets', output: 'assets.c',
  input: run_command(list_sources, 'report/assets', '*', check: true).stdout().split(),
  command: [find_program('python3'), files('report/embed_assets.py'), '@OUTPUT@', '@INPUT@'])

sources += custom_target('chakra', input: 'traffic/traces/chakra.proto',
  output: ['chakra.pb-c.c', 'chakra.pb-c.h'],
  command: [find_program('protoc-c'), '--proto_path=@CURRENT_SOURCE_DIR@/traffic/traces',
            '--c_out=@OUTDIR@', '@INPUT@'])

weft_dep = declare_dependency(
  link_with: static_library('weft', sources, dependencies: libraries,
    link_whole: static_library('hot', hot, dependencies: libraries,
      c_args: (lto ? ['-flto', '-ffat-lto-objects'] + inlining : []) + tuning)),
  include_directories: include_directories('.'),
  dependencies: libraries)
