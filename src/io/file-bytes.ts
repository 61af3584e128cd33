import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import type { Bytes } from '../base/decode.js';
import { InputError } from '../base/errors.js';

/** Each chunk passes through several generators, so a large file takes large ones. */
const [SMALLEST_CHUNK, LARGEST_CHUNK] = [64 * 1024, 1024 * 1024];
/** A large buffer starts 16 bytes into a page, and some AMD processors copy to there at a quarter of their speed. */
const OFFSET = 48;
const CHUNKS_BETWEEN_PAUSES = 4;

const REASONS: Partial<Record<string, string>> = {
  ENOENT: 'no such file or directory',
  ENOTDIR: 'no such file or directory',
  EACCES: 'permission denied',
  ELOOP: 'too many symbolic links',
  ENAMETOOLONG: 'the name is too long',
};

export function reasonOf(error: unknown): string {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return REASONS[code] ?? message;
}

/** Reads into one buffer, without the thread pool. A stream's allocations and hand-overs cost more than the reading. */
export async function* fileBytes(path: string): Bytes {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, 'r');
    const size = Math.min(Math.max(fstatSync(descriptor).size, SMALLEST_CHUNK), LARGEST_CHUNK);
    const buffer = Buffer.allocUnsafe(OFFSET + size).subarray(OFFSET);
    for (let chunks = 1; ; chunks++) {
      const length = readSync(descriptor, buffer);
      if (length === 0) return;
      yield buffer.subarray(0, length);
      // Signals and timers get their turn.
      if (chunks % CHUNKS_BETWEEN_PAUSES === 0) await new Promise(setImmediate);
    }
  } catch (error) {
    throw new InputError(`Cannot read ${path}: ${reasonOf(error)}`);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
