// Loads traces into Perfetto's trace processor, and prints what it made of each as a line of JSON.
//   node perfetto.js ENGINE_BUNDLE QUERY TRACE...
// The query must give one cell of JSON. The bundle is the web worker of Perfetto's own page, and
// speaks the protocol of protos/perfetto/trace_processor/trace_processor.proto.
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const [bundle, query, ...traces] = process.argv.slice(2);
const [APPEND, FINALIZE, QUERY, RESET] = [1, 2, 3, 11];

const varint = (n) => (n < 128 ? [n] : [(n % 128) + 128, ...varint(Math.floor(n / 128))]);
const field = (number, bytes) =>
  Buffer.concat([Buffer.from([...varint(8 * number + 2), ...varint(bytes.length)]), bytes]);

// Gives the values at a path of field numbers. The replies hold only varints and bytes.
function* valuesAt(bytes, [wanted, ...rest]) {
  let at = 0;
  const next = () => (bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + 128 * next());
  while (at < bytes.length) {
    const [tag, size] = [next(), next()];
    const value = tag % 8 == 2 ? bytes.subarray(at, (at += size)) : null;
    if (value && tag >> 3 == wanted) yield* rest.length ? valuesAt(value, rest) : [value];
  }
}

function run() {
  let replies = [];
  const port = { postMessage: (bytes) => replies.push(Buffer.from(bytes)) };
  self.onmessage({ data: port });

  function ask(method, argument = Buffer.alloc(0)) {
    replies = [];
    port.onmessage({ data: field(1, Buffer.concat([Buffer.from([16, method]), argument])) });
    const text = (...at) => [...valuesAt(Buffer.concat(replies), [1, ...at])].join("");
    const error = text(5) + text(201, 2) + text(212, 1) + text(203, 2);
    if (error) throw new Error(error);
    return text(203, 3, 5).replaceAll("\0", "");
  }

  for (const trace of traces) {
    ask(RESET, field(107, Buffer.alloc(0)));
    ask(APPEND, field(101, fs.readFileSync(trace)));
    ask(FINALIZE);
    console.log(ask(QUERY, field(103, field(1, Buffer.from(query)))));
  }
}

// What the bundle needs of a web worker. It loads its wasm at once, and is ready a moment later.
globalThis.self = globalThis;
globalThis.WorkerGlobalScope = class {};
globalThis.location = { href: "" };
globalThis.XMLHttpRequest = class {
  open(_, name) {
    this.response = fs.readFileSync(path.join(path.dirname(bundle), name));
  }
  send() {}
};
vm.runInThisContext(`(function (process) {${fs.readFileSync(bundle)}\n})()`);
setImmediate(run);
