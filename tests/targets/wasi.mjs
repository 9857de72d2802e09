// Runs a wasm32-wasip1 program. Usage: node wasi.mjs PROGRAM [ARGUMENT...]
import { readFileSync } from 'node:fs';
import { WASI } from 'node:wasi';

const args = process.argv.slice(2);
const settings = Object.entries(process.env).filter(([name]) => /^(PROPTEST|RUST)_/.test(name));
const wasi = new WASI({
  version: 'preview1',
  args,
  env: Object.fromEntries(settings),
  preopens: { '.': '.' },
  returnOnExit: true,
});

// std names pthread functions that Debian 12's wasi-libc lacks. No test starts a thread on wasm.
const noThreads = () => {
  throw new Error('wasip1 has no threads');
};
const { instance } = await WebAssembly.instantiate(readFileSync(args[0]), {
  wasi_snapshot_preview1: wasi.wasiImport,
  env: new Proxy({}, { get: (_, name) => (name.startsWith('pthread_') ? noThreads : undefined) }),
});
process.exitCode = wasi.start(instance);
