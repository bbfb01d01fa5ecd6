import type { PublicFiles } from "../http/server.js";
import { loadAssets } from "./assets.js";

const PAGE_FILES = new Map([
  ["/", ["index.html", "text/html"]],
  ["/view.js", ["view.js", "text/javascript"]],
  ["/view.css", ["view.css", "text/css"]],
  ["/icon.svg", ["icon.svg", "image/svg+xml"]],
  ["/notices.txt", ["notices.txt", "text/plain"]],
]);

/** Text is copied for each answer that waits to be read. Bytes are shared. */
const pageBytes = new Map<string, Buffer>();

/** The page holds no data, and must load before it can ask for the token. */
export const pageFiles: PublicFiles = async (path) => {
  const [name, type] = PAGE_FILES.get(path) ?? [];
  if (name === undefined) return undefined;
  const assets = await loadAssets();
  const bytes = pageBytes.get(name) ?? Buffer.from(assets[name]);
  pageBytes.set(name, bytes);
  return { type, bytes };
};
