// Serves sandbox-runtime's proxy for one host, and prints its port.
import { createHttpProxyServer } from "@anthropic-ai/sandbox-runtime/dist/sandbox/http-proxy.js";

const server = createHttpProxyServer({ filter: (_port, host) => host === process.argv[2] });
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
