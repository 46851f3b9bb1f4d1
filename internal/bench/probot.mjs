// A Probot app that verifies each delivery, does nothing with it, and logs nothing.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { Probot, createNodeMiddleware } from "probot";

const [appId, baseUrl] = process.argv.slice(2);
const probot = new Probot({
  appId,
  baseUrl,
  privateKey: readFileSync("key.pem", "utf8"),
  secret: readFileSync("secret", "utf8"),
  logLevel: "error",
});
const middleware = await createNodeMiddleware((app) => app.onAny(() => {}), { probot, webhooksPath: "/webhook" });
const server = createServer(middleware).listen(0, "127.0.0.1", () => {
  console.log(JSON.stringify({ url: `http://127.0.0.1:${server.address().port}` }));
});
