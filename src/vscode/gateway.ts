import * as vscode from "vscode";
import { DEFAULT_HTTP_PORT } from "../fleet/schema/addresses.js";
import { plain } from "./plain-text.js";
import { projectFolder } from "./project.js";
import type { Watch } from "./watch.js";

const LAST_ADDRESS = "gateway";

/** A token is kept for one address, and sent to no other. */
const secretKey = (url: string): string => `token ${url}`;

export async function connectToGateway(context: vscode.ExtensionContext, watch: Watch): Promise<void> {
  const url = await askAddress(context, "Connect to a gateway");
  if (!url) return;
  await context.globalState.update(LAST_ADDRESS, url);
  const token = await context.secrets.get(secretKey(url));
  const folder = await projectFolder();
  const listener = watch.onMessage(async (message) => {
    if (message.kind !== "lost" || message.next !== "ask-token") return;
    const { session } = watch;
    const prompt = plain(`${message.reason} The token is httpToken in the fleet's secrets.yaml.`);
    const typed = await vscode.window.showInputBox({
      title: `Token for ${url}`,
      prompt,
      password: true,
      ignoreFocusOut: true,
    });
    if (!typed?.trim() || watch.session !== session) return;
    watch.follow(url, typed.trim());
    await context.secrets.store(secretKey(url), typed.trim());
  });
  watch.begin(folder, () => listener.dispose());
  watch.follow(url, token);
}

export async function forgetToken(context: vscode.ExtensionContext): Promise<void> {
  const url = await askAddress(context, "Forget a gateway's token");
  if (url) await context.secrets.delete(secretKey(url));
}

async function askAddress(context: vscode.ExtensionContext, title: string): Promise<string | undefined> {
  const typed = await vscode.window.showInputBox({
    title,
    prompt: "The address that systole gateway prints.",
    value: context.globalState.get(LAST_ADDRESS, `http://127.0.0.1:${DEFAULT_HTTP_PORT}/`),
    ignoreFocusOut: true,
    validateInput: (text) =>
      gatewayUrl(text) ? undefined : `Write it as pi.lan or http://pi.lan:${DEFAULT_HTTP_PORT}/.`,
  });
  return typed && gatewayUrl(typed);
}

function gatewayUrl(typed: string): string | undefined {
  const text = typed.trim();
  const full = text.includes("://")
    ? text
    : `http://${text}${/:\d+|\//.test(text.replace(/^\[.*\]/, "")) ? "" : `:${DEFAULT_HTTP_PORT}`}`;
  if (!URL.canParse(full)) return undefined;
  const { protocol, origin, pathname } = new URL(full);
  return ["http:", "https:"].includes(protocol) ? origin + pathname.replace(/\/?$/, "/") : undefined;
}
