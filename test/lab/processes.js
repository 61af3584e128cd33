import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** A connection is left in TIME_WAIT, so that for a minute the port can be bound by number but is not drawn again. */
export async function freePort() {
  const server = createServer((socket) => socket.end()).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(connect(port, '127.0.0.1').resume(), 'close');
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Polls until `probe` gives something truthy, and returns that. */
export async function eventually(probe, { timeout = 60_000, what = String(probe) } = {}) {
  const deadline = Date.now() + timeout;
  for (;;) {
    const result = await probe();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`timed out waiting for ${what}`);
    await sleep(100);
  }
}

/** Runs a program to its end without blocking, so that listeners in this process keep answering. */
export async function run(program, args, { input = '', ...options } = {}) {
  const child = spawn(program, args, options);
  const output = { stdout: '', stderr: '' };
  for (const name of Object.keys(output)) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  child.stdin.on('error', () => {}).end(input);
  const [status] = await once(child, 'close');
  return { status, ...output };
}

/** Starts a long-lived program that writes to `logFile`, and dies with this process at the latest. */
export function daemon(program, args, logFile, options = {}) {
  const log = openSync(logFile, 'a');
  const child = spawn(program, args, { stdio: ['ignore', log, log], ...options });
  closeSync(log);
  const kill = () => child.kill('SIGKILL');
  process.once('exit', kill);
  const exited = once(child, 'exit').then(() => process.off('exit', kill));
  return {
    logFile,
    log: () => readFileSync(logFile, 'utf8'),
    running: () => child.exitCode === null && child.signalCode === null,
    stop: async () => {
      kill();
      await exited;
    },
  };
}

/** A certificate for 127.0.0.1 that is its own authority. */
export function selfSignedCertificate(directory, name) {
  const [certFile, keyFile] = [join(directory, `${name}.crt`), join(directory, `${name}.key`)];
  const args = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2'.split(' ');
  const names = ['-subj', `/CN=${name}`, '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync('openssl', [...args, ...names, '-out', certFile, '-keyout', keyFile], { stdio: 'ignore' });
  return { certFile, keyFile, cert: readFileSync(certFile, 'utf8'), key: readFileSync(keyFile, 'utf8') };
}
