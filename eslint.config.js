import js from "@eslint/js";
import globals from "globals";
import ts from "typescript-eslint";

/** Imports point inwards: each layer lists what it may not reach. */
const layer = (files, regex, message) => ({
  files,
  rules: { "no-restricted-imports": ["error", { patterns: [{ regex, message }] }] },
});
const folders = (...names) => `(^|/)\\.\\./(src/)?(${names.join("|")})/`;

export default ts.config(
  { ignores: ["**/dist/", "**/.devicescript/"] },
  js.configs.recommended,
  ts.configs.strict,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: "error",
      "@typescript-eslint/no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
    },
  },
  {
    files: ["**/*.ts"],
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  { files: ["test/**"], languageOptions: { globals: { ...globals.mocha, ...globals.browser } } },
  layer(["src/protocol/*.ts"], "^(?!\\./)", "The protocol imports nothing from outside."),
  layer(["src/protocol/*/*.ts"], "^(?!\\.\\.?/)|^\\.\\./\\.\\./", "The protocol imports nothing from outside."),
  layer(
    ["devs/**"],
    `^node:|${folders("host", "fleet", "gateway", "view", "vscode", "cli", "sim")}`,
    "Firmware imports only the protocol and DeviceScript.",
  ),
  layer(
    ["src/host/**"],
    folders("fleet", "gateway", "view", "vscode", "cli", "sim", "devs"),
    "The host imports only the protocol.",
  ),
  layer(
    ["src/fleet/**"],
    folders("gateway", "view", "vscode", "cli", "sim"),
    "The fleet file knows only the host and the protocol.",
  ),
  layer(
    ["src/gateway/**"],
    folders("vscode", "cli", "sim"),
    "The gateway knows neither the commands nor the simulator.",
  ),
  layer(["sim/**"], folders("vscode", "cli"), "The simulator knows no command."),
  {
    files: ["src/protocol/**"],
    rules: {
      "no-restricted-globals": ["error", "Date", "Buffer", "console", "process", "setTimeout", "setInterval"],
      "no-restricted-properties": ["error", { object: "Math", property: "random", message: "Use the platform's." }],
      "no-restricted-syntax": [
        "error",
        { selector: "[operator='%'], [operator='%=']", message: "On the device % wraps at 32 bits." },
        {
          selector: "CallExpression[callee.object.name='Math'][callee.property.name=/^(min|max)$/][arguments.length>2]",
          message: "On the device it looks at two arguments only.",
        },
      ],
    },
  },
);
