import { NEWLINE, NO_BYTE, START, type Block } from './block.js';

/** Seven bytes or more to search for, or five between punctuation. It is a clue, or a mark that each event has once. */
export interface Probe {
  text: string;
  isMark?: boolean;
  /** Judges what is around it. */
  test?: (bytes: Buffer, start: number, end: number) => boolean;
}

/** Where they are in a block, in order. */
export type Hits = Record<'newlines' | 'marks' | 'clues', number[]>;

/** `view` has the text after one spare byte. It is found by the four bytes at `offset`, whose hash `next` has too. */
type Needle = Omit<Probe, 'text'> & { view: DataView; length: number; offset: number; next: Needle | undefined };

const SAMPLE_BYTES = 16 * 1024;
const PUNCTUATION = Buffer.from('"\\/.,:?[]{} \t\r\n');
/** As in search.wat. */
const hashOf = (four: number) => Math.imul(four, 0x9e3779b1) >>> 14;

/** Finds any number of texts at once, by looking up each aligned four bytes of a block. */
export class Finder {
  readonly #table = new Uint8Array(START);
  readonly #needles = new Array<Needle | undefined>(START);
  /** How often each hash occurs in a sample of the block, and in the texts so far. */
  readonly #counts = new Uint16Array(START);

  constructor(
    private readonly block: Block,
    probes: readonly Probe[],
  ) {
    for (let at = START; at < START + SAMPLE_BYTES && at < block.end; at++)
      (this.#counts[hashOf(block.view.getInt32(at, true))] as number)++;
    for (const probe of probes) this.add(probe);
  }

  /** A text can lie in four ways against the alignment, and for each it is found by its rarest four bytes. */
  add({ text, isMark, test }: Probe): void {
    const view = new DataView(new TextEncoder().encode(`\0${text}\0`).buffer);
    const length = view.byteLength - 2;
    const countAt = (offset: number) => this.#counts[hashOf(view.getInt32(1 + offset, true))] ?? 0;
    for (let first = 0; first < 4; first++) {
      let offset = first + 3 > length ? -1 : first;
      for (let at = first + 4; at + 4 <= length; at += 4) if (countAt(at) < countAt(offset)) offset = at;
      for (const outside of offset < 0 || offset + 4 > length ? PUNCTUATION : [0]) {
        const hash = hashOf(view.getInt32(1 + offset, true) | (offset < 0 ? outside : outside << 24));
        this.#table[hash] = 1;
        (this.#counts[hash] as number)++;
        this.#needles[hash] = { isMark, test, view, length, offset, next: this.#needles[hash] };
      }
    }
  }

  find(withNewlines: boolean): Hits {
    const { bytes, view: text, places, search, end } = this.block;
    const { newlines, marks, clues }: Hits = { newlines: [], marks: [], clues: [] };
    bytes.set(this.#table);
    const found =
      (search.find(START, end, withNewlines ? NEWLINE : NO_BYTE, places.byteOffset) - places.byteOffset) / 4;
    // This loop and the search are most of the time that a large log takes.
    for (let index = 0, at; index < found && (at = places[index] ?? end) < end; index++) {
      if (bytes[at] === NEWLINE) newlines.push(at);
      if (at % 4 > 0) continue;
      for (let needle = this.#needles[hashOf(text.getInt32(at, true))]; needle; needle = needle.next) {
        const { view, length, offset, test, isMark } = needle;
        const start = at - offset;
        if (text.getInt32(start + length - 4, true) !== view.getInt32(1 + length - 4, true)) continue;
        let same = 0;
        while (same + 4 < length && text.getInt32(start + same, true) === view.getInt32(1 + same, true)) same += 4;
        if (same + 4 >= length && (!test || test(bytes, start, start + length))) (isMark ? marks : clues).push(start);
      }
    }
    return { newlines, marks, clues };
  }
}
