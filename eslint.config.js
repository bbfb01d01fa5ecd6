import js from "@eslint/js";
import regexp from "eslint-plugin-regexp";
import globals from "globals";
import ts from "typescript-eslint";

/** What runs on a board imports no package of Node's. src/setup/imports.ts keeps the order of the folders. */
const layer = (files, regex, message) => ({
  files,
  rules: { "no-restricted-imports": ["error", { patterns: [{ regex, message }] }] },
});

export default ts.config(
  { ignores: ["**/dist/", "**/.devicescript/"] },
  js.configs.recommended,
  ts.configs.strict,
  {
    languageOptions: { globals: globals.node },
    plugins: { regexp },
    rules: {
      // No pattern may take more than linear time, whatever it is given.
      "regexp/no-super-linear-backtracking": ["error", { report: "potential" }],
      "regexp/no-super-linear-move": ["error", { report: "potential" }],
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
  layer(["devs/**", "src/api/**"], "^node:", "Firmware imports only the protocol and DeviceScript."),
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
