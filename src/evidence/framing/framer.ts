import { mentionsEvent } from '../audit/event.js';
import { countLines, JsonScan, type Extent } from './json-scan.js';

export const MAX_RECORD = 16 * 1024 * 1024;
/** A JSON container longer than this is read one member at a time, unless it is itself an event. */
export const LONG = 256 * 1024;

const JSON_START = /[ \t]*(?:\{\s{0,200}"|\[\s{0,200}[{["])/y;
const BETWEEN_MEMBERS =
  /(?:(?:[^\S\n]|[,:])+|\n(?!\n{3})|[\d.+-][\d.eE+-]*|true|false|null|"[^"\\\n]{0,200}"\s{0,9}:){0,99}/y;
const LIST_START = /\[\s{0,200}[{[]/;
const BLANK_LINES = /\n+/y;
/** A longer run of blank lines means nothing to any reader, and is passed over at once. */
export const MAX_BLANK_LINES = 3;
const BLANK_RUN = '\n'.repeat(MAX_BLANK_LINES + 1);
/** More than any of the patterns above needs to see, so that it does not matter where a chunk ends. */
const LOOKAHEAD = 1024;

interface Frames {
  line(text: string, line: number): void;
  /** A JSON value whose brackets balance. It may span lines. */
  json(text: string, line: number): void;
  tooLong(line: number): void;
}

/** Nearly always one whole object. Where it is not, the readers of lines make what they can of it. */
function isBraced(line: string): boolean {
  return line.startsWith('{') && line.endsWith('}');
}

/** Whether a container is a batch of records, as opposed to one record. */
function holdsList(head: string): boolean {
  if (head.startsWith('[')) return true;
  const list = head.search(LIST_START);
  return head.startsWith('{') && list >= 0 && !mentionsEvent(head.slice(0, list));
}

/** Cuts text into lines and JSON values, holding little more than one of them at a time. */
export class Framer {
  #text = '';
  #at = 0;
  #line = 1;
  #ended = false;
  /** How many containers are being read member by member. */
  #depth = 0;
  /** While a record that is too long goes by: finds its end in the next chunk, or gives -1. */
  #findEnd: ((chunk: string) => number) | undefined;
  #waitFor = 0;

  constructor(private readonly frames: Frames) {}

  push(chunk: string): void {
    this.#text += this.#findEnd ? this.#discard(chunk, this.#findEnd(chunk)) : chunk;
    if (this.#text.length >= this.#waitFor) this.#drain();
  }

  /** Returns the last line's number if the input ended inside a JSON document. */
  end(): number | undefined {
    this.#ended = true;
    this.#drain();
    return this.#depth > 0 ? this.#line : undefined;
  }

  #drain(): void {
    const margin = this.#ended ? 0 : LOOKAHEAD;
    while (this.#at + margin < this.#text.length && (this.#depth > 0 ? this.#member() : this.#record()));
    this.#text = this.#text.slice(this.#at);
    this.#at = 0;
    // Each try scans an unfinished record from its start. Doubling keeps the total linear.
    this.#waitFor = Math.min(2 * this.#text.length, MAX_RECORD + 1);
  }

  #discard(chunk: string, end: number): string {
    this.#line += countLines(end < 0 ? chunk : chunk.slice(0, end));
    if (end < 0) return '';
    this.#findEnd = undefined;
    return chunk.slice(end);
  }

  #take(end: number): string {
    const taken = this.#text.slice(this.#at, end);
    this.#at = end;
    this.#line += countLines(taken);
    return taken;
  }

  /** Where a match of a sticky pattern at the current place ends, or -1. */
  #match(pattern: RegExp): number {
    pattern.lastIndex = this.#at;
    return pattern.test(this.#text) ? pattern.lastIndex : -1;
  }

  /** The rest of the current line, unless it is long or has not all arrived. */
  #shortLine(): string | undefined {
    const ahead = this.#text.slice(this.#at, this.#at + LONG);
    const end = ahead.indexOf('\n');
    if (end >= 0) return ahead.slice(0, end);
    return this.#ended && ahead.length < LONG ? ahead : undefined;
  }

  /** This and the methods below return false when they need more text. */
  #record(): boolean {
    if (this.#text[this.#at] === '\n') return this.#blankLines();
    if (this.#match(JSON_START) < 0) return this.#restOfLine();
    const line = this.#shortLine();
    if (line === undefined && this.#text.length - this.#at < LONG) return false;
    if (line !== undefined && isBraced(line.trim())) return this.#restOfLine();
    const start = this.#at + this.#text.slice(this.#at).search(/[{[]/);
    // Text can follow JSON on its line, as in `["a"] was refused`.
    if (line !== undefined && new JsonScan().scan(line, start - this.#at).state === 'closed') return this.#restOfLine();
    return this.#value(start);
  }

  #blankLines(): boolean {
    const end = this.#match(BLANK_LINES);
    if (end - this.#at <= MAX_BLANK_LINES) return this.#restOfLine();
    this.#line += end - this.#at;
    this.#at = end;
    return true;
  }

  #restOfLine(): boolean {
    const newline = this.#text.indexOf('\n', this.#at);
    const end = newline < 0 ? this.#text.length : newline;
    if (end - this.#at > MAX_RECORD) return this.#skip(end, newline < 0 ? (chunk) => chunk.indexOf('\n') : undefined);
    if (newline < 0 && !this.#ended) return false;
    this.frames.line(this.#text.slice(this.#at, end), this.#line++);
    this.#at = end + 1;
    return true;
  }

  #skip(end: number, findEnd?: (chunk: string) => number): boolean {
    this.frames.tooLong(this.#line);
    this.#take(end);
    this.#findEnd = findEnd;
    return true;
  }

  #member(): boolean {
    if (this.#text.startsWith(BLANK_RUN, this.#at)) return this.#blankLines();
    const next = this.#match(BETWEEN_MEMBERS);
    const character = this.#text.charAt(this.#at);
    if (next > this.#at) this.#take(next);
    else if ('{["'.includes(character)) return this.#value(this.#at);
    else if ('}]'.includes(character)) this.#step(this.#at, -1);
    else return this.#junk(this.#at + 1);
    return true;
  }

  #step(bracket: number, levels: number): boolean {
    this.#take(bracket + 1);
    this.#depth += levels;
    return true;
  }

  #value(start: number): boolean {
    const scan = new JsonScan();
    const extent = scan.scan(this.#text, start);
    const length = extent.at - start;
    const unfinished = extent.state === 'open' && !this.#ended;
    if (length >= LONG || (extent.state !== 'closed' && !unfinished)) {
      const head = this.#text.slice(start, start + Math.min(length, LONG));
      if (holdsList(head) && (length >= LONG || mentionsEvent(head))) return this.#step(start, 1);
    }
    if (length > MAX_RECORD) {
      const endOf = ({ state, at }: Extent) => (state === 'open' ? -1 : at);
      return this.#skip(extent.at, unfinished ? (chunk) => endOf(scan.scan(chunk, 0)) : undefined);
    }
    if (unfinished) return false;
    if (extent.state !== 'closed') return this.#depth > 0 ? this.#junk(extent.at) : this.#linesUpTo(extent.at);
    const line = this.#line;
    this.frames.json(this.#take(extent.at), line);
    return true;
  }

  /** What only looked like the start of a JSON value. */
  #linesUpTo(end: number): boolean {
    const first = this.#at;
    while (this.#at < end && this.#restOfLine());
    return this.#at > first;
  }

  /** Gives up on a document's text from here to the first object at or after `from`. */
  #junk(from: number): boolean {
    const ahead = this.#text.slice(from, from + LONG);
    const found = ahead.search(/\{\s{0,200}"/);
    if (found < 0 && ahead.length < LONG && !this.#ended) return false;
    const first = this.#line;
    const lines = this.#take(from + (found < 0 ? ahead.length : found)).split('\n');
    for (const [index, text] of lines.entries()) this.frames.line(text, first + index);
    return true;
  }
}
