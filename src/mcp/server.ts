import { resolve } from 'node:path';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { RequestHandlerExtra } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type { CallToolResult, ServerNotification, ServerRequest } from '@modelcontextprotocol/sdk/types.js';
import { GATE_VERSION } from '../core/generated/version.js';
import { serveCall } from '../git/context.js';
import { RequestScope, SILENT } from '../system/request.js';
import type { McpTool } from './tools.js';
import { TOOLS } from './tools.js';

type Call = RequestHandlerExtra<ServerRequest, ServerNotification>;

/** Clients give up on a call that stays silent for long. */
const HEARTBEAT_MS = 5000;

/** Serves until the client leaves. Calls that are under way then are cancelled, and tidy up. */
export async function serveMcp(): Promise<void> {
  const server = new McpServer({ name: 'plangate', version: GATE_VERSION });
  for (const [name, tool] of Object.entries(TOOLS)) {
    const { description, arguments: inputSchema, isReadOnly: readOnlyHint = false } = tool;
    server.registerTool(name, { description, inputSchema, annotations: { readOnlyHint } }, (input, call) =>
      answer(tool, input, call),
    );
  }
  await server.connect(new StdioServerTransport());
  await new Promise((leave) => {
    process.stdin.on('end', leave);
    process.stdout.on('error', leave);
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, leave);
  });
  await server.close();
  process.stdin.destroy();
}

/** Each call is a request of its own, which reads the repository anew. */
async function answer(
  tool: McpTool,
  input: { cwd?: unknown },
  { signal, _meta, sendNotification }: Call,
): Promise<CallToolResult> {
  const progressToken = _meta?.progressToken;
  let progress = 0;
  let message = 'Starting';
  const tell = (step = message) => {
    message = step;
    if (progressToken === undefined) return;
    const params = { progressToken, progress: ++progress, message };
    sendNotification({ method: 'notifications/progress', params }).catch(() => {});
  };
  const request = new RequestScope({ ...SILENT, progress: (step) => tell(step) });
  const cwd = resolve(String(input.cwd ?? '.'));
  const heartbeat = setInterval(tell, HEARTBEAT_MS);
  const result = await serveCall(request, { cwd, signal, caller: 'the client' }, (context) =>
    tool.call(context, input),
  );
  clearInterval(heartbeat);
  const json = JSON.stringify(result);
  return { content: [{ type: 'text', text: json }], structuredContent: JSON.parse(json), isError: !result.ok };
}
