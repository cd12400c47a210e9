import { type GitLocation, type GitOptions, startGit } from './process.js';

/** One long-lived git that answers many requests, in order. */
export class GitPipe {
  private readonly git: ReturnType<typeof startGit>;
  private readonly chunks: AsyncIterator<Buffer>;
  private unread: Buffer = Buffer.alloc(0);
  private unsent = '';
  private lastAnswer: Promise<unknown> = Promise.resolve();

  constructor(location: GitLocation, args: string[], options?: GitOptions) {
    this.git = startGit(location, args, options);
    this.chunks = this.git.child.stdout[Symbol.asyncIterator]();
  }

  /** `read` must take the whole answer. If it throws, so does every later request: the stream is out of step. */
  ask<T>(request: string, read: () => Promise<T>): Promise<T> {
    // Requests that come in one turn of the event loop go out in one write.
    if (this.unsent === '') setImmediate(() => this.send());
    this.unsent += request;
    const answer = this.lastAnswer.then(read);
    this.lastAnswer = answer;
    return answer;
  }

  async readUntil(delimiter: string): Promise<string> {
    while (!this.unread.includes(delimiter)) this.unread = Buffer.concat([this.unread, await this.nextChunk()]);
    const end = this.unread.indexOf(delimiter);
    const text = this.unread.toString('utf8', 0, end);
    this.unread = this.unread.subarray(end + 1);
    return text;
  }

  async readBytes(count: number): Promise<Buffer> {
    const bytes = Buffer.allocUnsafe(count);
    for (let filled = 0; filled < count; ) {
      if (this.unread.length === 0) this.unread = await this.nextChunk();
      const copied = this.unread.copy(bytes, filled);
      this.unread = this.unread.subarray(copied);
      filled += copied;
    }
    return bytes;
  }

  /** Ends the process, and gives what it complained of. */
  async failure(): Promise<Error> {
    this.close();
    return (await this.git.ended).failure();
  }

  close(): void {
    this.git.child.stdin.destroy();
    this.git.child.stdout.destroy();
  }

  private send(): void {
    this.git.child.stdin.write(this.unsent);
    this.unsent = '';
  }

  private async nextChunk(): Promise<Buffer> {
    const { done, value } = await this.chunks.next();
    if (done) throw await this.failure();
    return value;
  }
}
