// Reads and skims a file, while the main thread parses what is left of it.
import { parentPort } from 'node:worker_threads';
import type { Clues } from '../../evidence/audit/clues.js';
import { streamInto, type ReadFailure } from '../../evidence/stream.js';
import { fileBytes } from '../file-bytes.js';
import { gunzipped } from '../gunzip.js';
import { skim } from './skimmer.js';

export interface Job {
  path: string;
  limit?: number;
  clues: Clues;
  /** Shared: how many bytes the main thread has yet to take. */
  backlog: Int32Array;
}

/** `read` counts the file's bytes since the last message. The one without `bytes` is the last. */
export interface Message {
  read: number;
  bytes?: Uint8Array;
  failure?: ReadFailure;
}

const MAX_BACKLOG = 4 * 1024 * 1024;
/** Waking the main thread for each block would cost it a fifth more. */
const MESSAGE_BYTES = 128 * 1024;

async function work({ path, limit, clues, backlog }: Job): Promise<void> {
  const parts: Uint8Array[] = [];
  let [read, held] = [0, 0];
  const send = () => {
    for (let now; (now = Atomics.load(backlog, 0)) > MAX_BACKLOG;) Atomics.wait(backlog, 0, now);
    Atomics.add(backlog, 0, held);
    parentPort?.postMessage({ read, bytes: Buffer.concat(parts.splice(0)) } satisfies Message);
    read = held = 0;
  };
  const push = (part: Uint8Array) => {
    parts.push(new Uint8Array(part));
    if ((held += part.length) >= MESSAGE_BYTES || read >= 100 * MESSAGE_BYTES) send();
  };
  const source = { name: path, open: () => gunzipped(fileBytes(path)) };
  const sink = skim({ push, end: send }, clues);
  const failure = await streamInto(source, sink, { limit, onChunk: (length) => (read += length) });
  parentPort?.postMessage({ read, failure } satisfies Message);
}

parentPort?.on('message', (job: Job) => void work(job));
