import { on } from 'node:events';
import type { Worker } from 'node:worker_threads';
import { streamInto, type Skimming } from '../../evidence/stream.js';
import { skim } from './skimmer.js';
import { takeThread } from './start-thread.js';
import type { Job, Message } from './worker.js';

/** Reads and skims large files, one after another. One thread does them all. */
export class SkimThread {
  #worker: Worker | undefined;

  /** Small files are skimmed on this thread. */
  readonly skimInto: Skimming['skimInto'] = async (source, sink, clues, options) => {
    const { file } = source;
    const { signal, onChunk, limit } = options;
    if (!file?.isLarge || signal?.aborted) return streamInto(source, skim(sink, clues), options);

    const worker = (this.#worker ??= await takeThread());
    const backlog = new Int32Array(new SharedArrayBuffer(4));
    worker.postMessage({ path: file.path, limit, clues, backlog } satisfies Job);
    try {
      for await (const [{ read, bytes, failure }] of on(worker, 'message', { signal }) as AsyncIterable<[Message]>) {
        onChunk?.(read);
        if (!bytes) return failure;
        sink.push(bytes);
        Atomics.sub(backlog, 0, bytes.length);
        Atomics.notify(backlog, 0);
      }
    } catch (error) {
      this.stop();
      if (!signal?.aborted) throw error;
    } finally {
      sink.end();
    }
    return undefined;
  };

  stop(): void {
    void this.#worker?.terminate();
    this.#worker = undefined;
  }
}
