import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { packagePath } from "../../src/base/package-root.js";
import { needs } from "../support/programs.js";
import { until } from "../support/until.js";

const run = promisify(execFile);

/** Nothing that would go to the internet, and no dialog in the way. */
const SETTINGS = {
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "json.schemaDownload.enable": false,
  "npm.fetchOnlinePackageInfo": false,
  "chat.disableAIFeatures": true,
  "workbench.enableExperiments": false,
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "security.workspace.trust.startupPrompt": "never",
  "editor.wordBasedSuggestions": "off",
  "terminal.integrated.gpuAcceleration": "off",
};

/** Packs the extension, installs it in a fresh VS Code under `home`, and serves that on loopback. */
export async function startCodeServer(context, home) {
  const program = needs(
    context,
    "code-server",
    "micromamba create -p DIR -c conda-forge code-server, and put DIR/bin on PATH",
  );
  // It needs the Node that was installed with it.
  const PATH = dirname(program) + delimiter + process.env.PATH;
  const env = { PATH, HOME: home, EXTENSIONS_GALLERY: "{}" };
  const data = join(home, "data");
  const common = ["--user-data-dir", data, "--extensions-dir", join(home, "extensions")];
  mkdirSync(join(data, "User"), { recursive: true });
  writeFileSync(join(data, "User", "settings.json"), JSON.stringify(SETTINGS));

  const vsix = join(home, "systole.vsix");
  await run(process.execPath, ["--import", "tsx", "src/vscode/pack.ts", vsix], { cwd: packagePath() });
  await run(program, [...common, "--install-extension", vsix], { env });

  const quiet = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"];
  const child = spawn(program, [...common, ...quiet, "--auth", "none", "--bind-addr", "127.0.0.1:0"], {
    env,
    detached: true,
  });
  const exited = once(child, "exit");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  const stop = async () => {
    // Its extension host, and what that started, are in its process group.
    if (child.exitCode === null) process.kill(-child.pid, "SIGKILL");
    await exited;
  };
  try {
    const [url] = await until("code-server", () => /http:\/\/127\.0\.0\.1:\d+\//.exec(output));
    return { url, stop };
  } catch (error) {
    await stop();
    throw new Error(output, { cause: error });
  }
}
