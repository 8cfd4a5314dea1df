// The agent of backend_test.go on @a2a-js/sdk. Arguments: the version, and a port.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const [version, port] = process.argv.slice(2);
const v1 = version === "1.0";
const sdk = await import(v1 ? "a2a-sdk-1/server" : "a2a-sdk-03/server");
const core = v1 && (await import("a2a-sdk-1"));

const parts = (text) => [v1 ? { text } : { kind: "text", text }];
const state = (name) => (v1 ? `TASK_STATE_${name.toUpperCase().replace("-", "_")}` : name);
const event = {
  message: (e) => (v1 ? sdk.AgentEvent.message(core.Message.fromJSON(e)) : e),
  task: (e) => (v1 ? sdk.AgentEvent.task(core.Task.fromJSON(e)) : { kind: "task", ...e }),
  status: (e) => (v1 ? sdk.AgentEvent.statusUpdate(core.TaskStatusUpdateEvent.fromJSON(e)) : { kind: "status-update", final: true, ...e }),
  artifact: (e) => (v1 ? sdk.AgentEvent.artifactUpdate(core.TaskArtifactUpdateEvent.fromJSON(e)) : { kind: "artifact-update", ...e }),
};

const executor = {
  async execute({ userMessage, task, taskId, contextId }, bus) {
    const text = v1 ? userMessage.parts[0].content.value : userMessage.parts[0].text;
    const say = (words) => ({ kind: "message", messageId: randomUUID(), role: v1 ? "ROLE_AGENT" : "agent", contextId, parts: parts(words) });
    const end = (name, words) => bus.publish(event.status({ taskId, contextId, status: { state: state(name), message: words && say(words) } }));
    if (text === "context") {
      bus.publish(event.message(say(contextId)));
    } else {
      bus.publish(event.task({ id: taskId, contextId, status: { state: state("working") } }));
      if (text === "book") end("input-required", "Which day?");
      else if (text === "fail") end("failed", "out of film");
      else {
        bus.publish(event.artifact({ taskId, contextId, artifact: { artifactId: "a", parts: parts(`${task ? "Booked" : "Did"} ${text}`) } }));
        end("completed");
      }
    }
    bus.finished();
  },
  async cancelTask() {},
};

const card = { name: "Agent", capabilities: {}, skills: [], supportedInterfaces: [{ protocolBinding: "JSONRPC", protocolVersion: version }] };
const rpc = new sdk.JsonRpcTransportHandler(new sdk.DefaultRequestHandler(card, new sdk.InMemoryTaskStore(), executor));
createServer(async (req, res) => {
  const context = v1 ? new sdk.ServerCallContext({ requestedVersion: req.headers["a2a-version"] }) : undefined;
  const answer = await rpc.handle(await json(req), context);
  res.setHeader("Content-Type", "application/json").end(JSON.stringify(answer));
}).listen(port, "127.0.0.1");
