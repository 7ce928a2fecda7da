// Prints, for each component named, what its own compiler makes of it. Throws on any error.
import { readFileSync } from "node:fs";
import { compileScript, parse } from "@vue/compiler-sfc";
import { compile } from "svelte/compiler";

function vue(source) {
  const { descriptor, errors } = parse(source);
  if (errors.length) throw errors[0];
  const { content } = compileScript(descriptor, { id: "a", inlineTemplate: true });
  return [content, descriptor.customBlocks.map((block) => JSON.parse(block.content))];
}

const svelte = (source) => compile(source, { name: "A", cssHash: () => "a" }).js.code;
const read = (path) => (path.endsWith(".vue") ? vue : svelte)(readFileSync(path, "utf8"));
console.log(JSON.stringify(process.argv.slice(2).map(read)));
