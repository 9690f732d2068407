// Calls one function of a JavaScript file for each request, and times the call. `call.rs` describes the exchange.
//
// usage: driver.cjs FILE FUNCTION CLASS
"use strict";

const { Console } = require("node:console");
const fs = require("node:fs");
const { createRequire } = require("node:module");
const os = require("node:os");
const path = require("node:path");
const { Writable } = require("node:stream");
const vm = require("node:vm");
const { Worker, isMainThread, workerData } = require("node:worker_threads");

const STACK_MB = 512;
// Put before the file's text, this hands over a way to read the file's own names.
const PROLOGUE = "globalThis.exposeNames((name) => eval(name));";

class NotBuilt extends Error {}

function describe(error) {
  const line = String(error?.stack).split(`${workerData.file}:`)[1]?.match(/^\d+/);
  return `${error}${line ? ` (line ${line})` : ""}`;
}

// Runs the file afresh. Returns a way to read its names, and a remark if it threw, as its own test may.
async function load(source, count) {
  const file = path.resolve(workerData.file);
  const loaded = { read: undefined, module: { exports: {} }, remark: "" };
  globalThis.exposeNames = (read) => (loaded.read = read);
  const text = PROLOGUE + source.replace(/^#!/, "//");
  let run;
  try {
    const script = vm.compileFunction(text, ["require", "module", "exports", "__dirname"], { filename: workerData.file });
    run = () => script(createRequire(file), loaded.module, loaded.module.exports, path.dirname(file));
  } catch (error) {
    if (!/^\s*(import|export)\b/m.test(source)) throw new NotBuilt(describe(error));
    // A module is loaded once for each address, so the count makes each address new.
    run = () => import(`data:text/javascript,${encodeURIComponent(`${text}\n// ${count}`)}`);
  }
  try {
    await run();
  } catch (error) {
    if (!loaded.read) throw new NotBuilt(describe(error).slice(0, 200));
    loaded.remark = `; as the file loaded, ${describe(error)}`;
  }
  return loaded;
}

function find(source, { read, module, remark }) {
  const { name, owner } = workerData;
  const lookUp = (name) => {
    try {
      return read(name);
    } catch {
      return module.exports?.[name];
    }
  };
  const declared = Array.from(source.matchAll(/\bclass\s+(\w+)/g), (found) => found[1]);
  for (const type of (owner ? [owner] : ["Solution", ...declared]).map(lookUp)) {
    const object = type?.prototype?.[name] ? new type() : type;
    if (typeof object?.[name] === "function") return object[name].bind(object);
  }
  const found = lookUp(name);
  if (typeof found !== "function") throw new NotBuilt(`the file has no function or method ${name}${remark}`);
  return found;
}

// Turns the values that JSON lacks into ones that it has.
function plain(_, value) {
  if (ArrayBuffer.isView(value)) return Array.from(value);
  const isUnwritable = typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value));
  return isUnwritable ? String(value) : value;
}

async function answer(request, source, count) {
  let remark = "";
  try {
    const loaded = await load(source, count);
    remark = loaded.remark;
    const call = find(source, loaded);
    const values = request.trim().split(" ").slice(2).map((word) => (Number.isNaN(Number(word)) ? word : Number(word)));
    fs.writeFileSync(1, "calling\n");
    const began = process.hrtime.bigint();
    let returned = call(...values);
    if (returned instanceof Promise) returned = await returned;
    const elapsed = Number(process.hrtime.bigint() - began);
    return JSON.stringify({ status: "solved", returned: returned ?? null, elapsed_ns: Math.max(elapsed, 1) }, plain);
  } catch (error) {
    const detail = error instanceof NotBuilt ? `not built: ${error.message}` : describe(error) + remark;
    return JSON.stringify({ status: "error", detail });
  }
}

function readLine(descriptor) {
  const block = Buffer.alloc(4096);
  let line = "";
  while (!line.endsWith("\n")) {
    const length = fs.readSync(descriptor, block);
    if (length === 0) return undefined;
    line += block.toString("utf8", 0, length);
  }
  return line;
}

async function serve() {
  // The file prints to stderr and cannot end the process, so that it cannot disturb the exchange.
  const printed = new Writable({ write: (bytes, _, done) => done(fs.writeFileSync(2, bytes)) });
  Object.defineProperty(process, "stdout", { value: printed });
  globalThis.console = new Console(printed);
  process.exit = (status) => {
    throw new Error(`the file called process.exit(${status ?? ""})`);
  };
  process.on("uncaughtException", (error) => console.error(error));

  const source = new TextDecoder().decode(fs.readFileSync(workerData.file));
  const globals = new Set(Object.keys(globalThis));
  for (let count = 0, request; (request = readLine(workerData.requests)); count++) {
    fs.writeFileSync(1, `${await answer(request, source, count)}\n`);
    // A cache may lie in a global, or in a module that the file required.
    for (const name of Object.keys(globalThis)) if (!globals.has(name)) delete globalThis[name];
    for (const name of Object.keys(require.cache)) delete require.cache[name];
  }
}

if (isMainThread) {
  // The file gets an empty stdin. Opening a file takes the lowest free descriptor.
  const requests = fs.openSync("/dev/stdin", "r");
  fs.closeSync(0);
  fs.openSync(os.devNull, "r");
  // Only a worker can be given a large stack.
  const [file, name, owner] = process.argv.slice(2);
  const options = { resourceLimits: { stackSizeMb: STACK_MB }, stdout: true, stderr: true };
  new Worker(__filename, { ...options, workerData: { file, name, owner, requests } }).on("exit", process.exit);
} else {
  serve();
}
