// Prints the contracts of one Solidity file, by name.
const fs = require("fs");
const path = require("path");
const [modules, file] = process.argv.slice(1);
const read = (name) => fs.readFileSync(name.startsWith("@") ? path.join(modules, name) : name, "utf8");
const input = {
  language: "Solidity",
  sources: { [file]: { content: read(file) } },
  settings: {
    evmVersion: "cancun",
    outputSelection: { [file]: { "*": ["abi", "evm.bytecode.object"] } },
  },
};
const solc = require(path.join(modules, "solc"));
const output = JSON.parse(solc.compile(JSON.stringify(input), { import: (name) => ({ contents: read(name) }) }));
const errors = (output.errors ?? []).filter((it) => it.severity === "error");
if (errors.length > 0) {
  console.error(errors.map((it) => it.formattedMessage).join("\n"));
  process.exitCode = 1;
} else {
  console.log(JSON.stringify(output.contracts[file]));
}
