import { START } from './block.js';

/** Takes a block's records in turn. One is unwanted if it has no clue, and it and both its neighbours are whole. */
export class Runs {
  readonly unwanted: { from: number; to: number; records: number }[] = [];
  unwantedBytes = 0;
  /** Where the last record starts. It is judged when the next one comes. */
  start = START;
  #wholeInRow = 0;
  #clue = 0;

  constructor(
    private readonly clues: readonly number[],
    public keepUntil: number,
  ) {}

  add(start: number, isWhole: boolean): void {
    const { clues, unwanted, start: from } = this;
    const firstClue = this.#clue;
    while (this.#clue < clues.length && (clues[this.#clue] ?? 0) < start) this.#clue++;
    this.#wholeInRow = isWhole ? this.#wholeInRow + 1 : 0;
    this.start = start;
    if (this.#wholeInRow < 3 || this.#clue > firstClue || from < this.keepUntil) return;
    let last = unwanted.at(-1);
    if (last?.to !== from) unwanted.push((last = { from, to: from, records: 0 }));
    last.to = start;
    last.records++;
    this.unwantedBytes += start - from;
  }
}
