import type { Evidence, Source } from '../evidence/model.js';
import { readEvidence } from '../evidence/read.js';
import type { ReadOptions, Skimming } from '../evidence/stream.js';
import { SkimThread } from './skim/skim-thread.js';
import { skim } from './skim/skimmer.js';

/** Lends `read` the means to pass over the records that cannot matter. */
export async function withSkimming<T>(read: (skimming: Skimming) => Promise<T>): Promise<T> {
  const thread = new SkimThread();
  try {
    return await read({ skim, skimInto: thread.skimInto });
  } finally {
    thread.stop();
  }
}

/** What `readEvidence` finds, sooner. */
export function readInputs(sources: readonly Source[], options: ReadOptions = {}): Promise<Evidence> {
  return withSkimming((skimming) => readEvidence(sources, options, skimming));
}
