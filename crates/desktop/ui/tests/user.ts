import { once } from "node:events";
import { appendFileSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export interface Call {
  at: string;
  /** Sonnet 4.6, the usual model, costs $3 for a million. */
  input: number | bigint;
  model?: string;
  session?: string;
  project?: string;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** A scratch home folder with logs, settings and a ledger of its own. */
export class User {
  readonly home = mkdtempSync(join(tmpdir(), "tokledger-"));
  readonly environment: Record<string, string> = {
    HOME: this.home,
    TOKLEDGER_HOME: this.path("ledger"),
    TZ: "UTC",
    LANG: "en_US.UTF-8",
  };
  #calls = 0;

  path(name: string): string {
    return join(this.home, name);
  }

  write(name: string, text: string) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), text);
  }

  read(name: string): string {
    return readFileSync(this.path(name), "utf8");
  }

  configure(text: string) {
    this.write("ledger/config.toml", text);
  }

  addFixture(name: string) {
    cpSync(fileURLToPath(new URL(`../../../../fixtures/${name}/home`, import.meta.url)), this.home, {
      recursive: true,
    });
  }

  /** Appends finished responses to Claude Code's logs. */
  log(calls: Call[], root = ".claude") {
    for (const { at, input, model = "claude-sonnet-4-6", session = "s1", project = "app" } of calls) {
      const id = String(++this.#calls).padStart(24, "0");
      const usage = {
        input_tokens: "INPUT",
        cache_read_input_tokens: 0,
        cache_creation_input_tokens: 0,
        output_tokens: 0,
      };
      const line = JSON.stringify({
        type: "assistant",
        sessionId: session,
        cwd: `/home/dev/${project}`,
        version: "2.1.358",
        uuid: id,
        requestId: `req_${id}`,
        timestamp: at,
        message: { id: `msg_${id}`, model, stop_reason: "end_turn", usage },
      });
      const folder = this.path(`${root}/projects/app`);
      mkdirSync(folder, { recursive: true });
      appendFileSync(join(folder, `${session}.jsonl`), `${line.replace('"INPUT"', String(input))}\n`);
    }
  }

  remove() {
    rmSync(this.home, { recursive: true, force: true, maxRetries: 5 });
  }
}
