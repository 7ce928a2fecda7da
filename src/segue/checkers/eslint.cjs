// Lints the texts on standard input with the project's own ESLint, and prints its messages.
// The command line reads only one text from standard input, and starting it for each is slow.
const { readFileSync, writeFileSync } = require("node:fs");
const { createRequire } = require("node:module");

async function main() {
  const { installed, files, answer } = JSON.parse(readFileSync(0, "utf8"));
  const eslint = createRequire(installed)("eslint");
  const ESLint = eslint.loadESLint ? await eslint.loadESLint() : eslint.ESLint;
  const linter = new ESLint();
  const results = [];
  for (const { path, text } of files) {
    const [result] = await linter.lintText(text, { filePath: path, warnIgnored: false });
    results.push(result ? { messages: result.messages, suppressed: result.suppressedMessages } : null);
  }
  // Not on standard output, where a plugin may print.
  writeFileSync(answer, JSON.stringify(results));
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 2;
});
