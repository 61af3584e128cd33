import type { Refusal } from '../../kube/refusal.js';
import { addClues, cluesOf } from '../audit/clues.js';
import type { AuditEvent } from '../audit/event.js';
import { RELATED } from '../audit/wanted.js';
import type { Occurrence, Tally } from '../model.js';
import { ProbableCallers } from './callers.js';
import { Changes } from './changes.js';
import { NodeSurroundings } from './nodes.js';
import { TokenUses } from './token-uses.js';

/**
 * Successful events matter only around a node's denial, a 401, a stale token or a write that may have broken
 * something, and those can come later or in another file. So the first pass over the input notes them, and a
 * second pass gathers what happened around them.
 */
export class Correlator {
  /** What makes a successful event worth parsing in the second pass. */
  readonly clues = cluesOf([]);
  readonly tokenUses = new TokenUses(this.clues);
  readonly changes = new Changes(this.clues);
  readonly #nodes = new NodeSurroundings();
  readonly #callers = new ProbableCallers();
  /** The readers give the same object for each retry of a request. */
  readonly #noted = new WeakSet<Refusal>();
  #logEnds: number | undefined;

  get needsSuccesses(): boolean {
    return this.clues.texts.size > 0;
  }

  noteRefusal(refusal: Refusal, { time, channel }: Occurrence): void {
    if (channel === 'audit' && time !== undefined) this.changes.noteRefusal(refusal, time);
    if (refusal.reason.type === 'authn.unauthorized') this.#callers.noteUnauthorized(refusal, time);
    if (this.#noted.has(refusal)) return;
    this.#noted.add(refusal);
    for (const related of RELATED) {
      const filter = related.to === refusal.reason.type ? related.events(refusal) : undefined;
      if (filter) addClues(this.clues, [filter]);
    }
    if (refusal.reason.type === 'node.forbidden') this.#nodes.noteDenial(refusal);
  }

  /** Takes a log's first and last events, since exports run in either direction. */
  noteFirstOrLast({ stageTime }: AuditEvent): void {
    if (stageTime !== undefined) this.#logEnds = Math.max(stageTime, this.#logEnds ?? stageTime);
  }

  correlate(event: AuditEvent): void {
    this.#nodes.correlate(event);
    this.#callers.correlate(event);
    this.tokenUses.correlate(event);
    this.changes.correlate(event);
  }

  /** Adds what the second pass found. */
  enrich(counted: Tally): Tally {
    const breakage = this.changes.before(counted, this.#callers.lastSuccessOf(counted));
    const tally = breakage ? { ...counted, breakage } : counted;
    if (tally.reason.type === 'authn.unauthorized') {
      const probableCaller = this.#callers.callerOf(tally);
      return probableCaller ? { ...tally, probableCaller } : tally;
    }
    if (tally.reason.type !== 'node.forbidden') return tally;
    const around = this.#nodes.around(tally);
    // An audit log that lacks the denial may be of another time, and then its silence means nothing.
    if (tally.channels.includes('audit')) return { ...tally, around: { ...around, logEnds: this.#logEnds } };
    return around.allowed ? { ...tally, around } : tally;
  }
}
