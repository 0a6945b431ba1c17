import { clearLine, createInterface, cursorTo, type Interface } from 'node:readline';

/** Lines from standard input. Prompts are shown only on a terminal. */
export class Keyboard {
  readonly isInteractive = Boolean(process.stdin.isTTY && process.stderr.isTTY);

  private terminal?: Interface;
  private readonly ahead: string[] = [];
  private answer?: (line: string | undefined) => void;
  private prompt: 'none' | 'shown' | 'hidden' = 'none';
  private isClosed = false;

  /** @param interrupt Answers Ctrl-C, and gives false if there is nothing to interrupt. */
  constructor(private readonly interrupt: () => boolean) {
    process.on('SIGINT', this.onInterrupt);
    // From the start, so that what is typed during the first turn counts as typed ahead.
    if (this.isInteractive) this.open();
  }

  /** The next line, which may have been typed ahead. Gives nothing at the end of the input. */
  async ask(question: string): Promise<string | undefined> {
    this.open();
    return this.ahead.shift() ?? this.askIgnoringTypeAhead(question);
  }

  /** A line typed before the question was shown is no answer to it. */
  askIgnoringTypeAhead(question: string): Promise<string | undefined> {
    const terminal = this.open();
    if (this.isClosed) return Promise.resolve(undefined);
    if (this.isInteractive) {
      terminal.setPrompt(question);
      terminal.prompt();
      this.prompt = 'shown';
    }
    return new Promise((resolve) => (this.answer = resolve));
  }

  /** Takes the prompt off the screen while something else is written. */
  stepAside(): void {
    if (this.prompt !== 'shown') return;
    clearLine(process.stderr, 0);
    cursorTo(process.stderr, 0);
    this.prompt = 'hidden';
  }

  stepBack(): void {
    if (this.prompt !== 'hidden') return;
    this.terminal?.prompt(true);
    this.prompt = 'shown';
  }

  close(): void {
    process.off('SIGINT', this.onInterrupt);
    this.terminal?.close();
  }

  private open(): Interface {
    const output = this.isInteractive ? process.stderr : undefined;
    this.terminal ??= createInterface({ input: process.stdin, output, crlfDelay: Infinity })
      .on('SIGINT', this.onInterrupt)
      .on('line', (line) => this.take(line.replace(/^\ufeff/, '')))
      .on('close', () => {
        this.isClosed = true;
        this.take(undefined);
      });
    return this.terminal;
  }

  private take(line: string | undefined): void {
    if (this.answer) this.answer(line);
    else if (line !== undefined) this.ahead.push(line);
    this.answer = undefined;
    this.prompt = 'none';
  }

  private readonly onInterrupt = (): void => {
    // An open question gets an empty answer, which approves nothing.
    if (this.interrupt()) return this.answer && this.take('');
    this.close();
    process.kill(process.pid, 'SIGINT');
  };
}
