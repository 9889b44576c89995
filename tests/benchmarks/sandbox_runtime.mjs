// Runs each line of its input under sandbox-runtime, and prints the output and the time taken.
import { SandboxManager } from "@anthropic-ai/sandbox-runtime";
import { exec } from "node:child_process";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

await SandboxManager.initialize({
  network: { allowedDomains: [], deniedDomains: [] },
  filesystem: { denyRead: ["~/.ssh", "~/.aws"], allowWrite: ["."], denyWrite: [] },
});

for await (const command of createInterface({ input: process.stdin })) {
  const started = performance.now();
  const { stdout } = await promisify(exec)(await SandboxManager.wrapWithSandbox(command));
  SandboxManager.cleanupAfterCommand();
  console.log(JSON.stringify({ stdout, seconds: (performance.now() - started) / 1000 }));
}
await SandboxManager.reset();
