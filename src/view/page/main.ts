import "uplot/dist/uPlot.min.css";
import "./theme.css";
import "./controls.css";
import "./layout.css";
import "./cards.css";
import "./graph.css";
import { emptySubscription, named } from "../model/picture.js";
import { Session } from "../model/session.js";
import { standingOf } from "../model/standing.js";
import { ActionForm } from "./action-form.js";
import { Asker } from "./asker.js";
import { connect, editor } from "./connection.js";
import { DeviceCard } from "./device-card.js";
import { DeviceList } from "./device-list.js";
import { byId } from "./dom.js";
import { Graph } from "./graph.js";
import { Grid } from "./grid.js";
import { drawHeader } from "./header.js";
import { drawHealth } from "./health.js";
import { drawGroups, drawLog } from "./lists.js";
import { Plots } from "./plots.js";
import { ReplayBar } from "./replay-bar.js";
import { followBrowserTheme, followEditorTheme, readPalette } from "./theme.js";

/** Only the pulse moves at the screen's rate. The rest is drawn this soon after news, and this late without. */
const REDRAW_MS_MIN = 120;
const REDRAW_MS_MAX = 500;

const session = new Session();
const subscriptionMenu = byId<HTMLSelectElement>("subscription");
let palette = readPalette();
let selected: string | undefined;
let hasNews = true;
let drawnAtMs = -Infinity;

const graph = new Graph(select);
const grid = new Grid(select);
const plots = new Plots();
const replayBar = new ReplayBar(session, draw);
const act = connect((message) => {
  session.receive(message, performance.now());
  if (message.kind === "loaded") replayBar.start();
  hasNews = true;
});
const asker = new Asker(act);
const actionForm = new ActionForm(asker);
const deviceCard = new DeviceCard(asker, select);
const deviceList = new DeviceList(reveal);

function select(device: string | undefined): void {
  selected = device;
  draw();
}

/** For a pick that is made far from the device's card. */
function reveal(device: string): void {
  select(device);
  byId("device").focus();
  byId("device-card").scrollIntoView({ block: "nearest" });
}

function draw(): void {
  const { picture } = session;
  const nowMs = session.nowMs(performance.now());
  const { subscriptions } = picture;
  const subscription = named(subscriptions, subscriptionMenu.value) ?? subscriptions[0] ?? emptySubscription("");
  const standing = standingOf(picture, subscription, nowMs);
  if (!standing.members.some(({ name }) => name === selected) && !session.loss) selected = undefined;
  const { name, roundCount } = subscription;
  const scene = { ...standing, picture, nowMs, roundCount, subscription: name || undefined, selected, palette };
  drawHeader(session, scene);
  replayBar.draw();
  drawHealth(session, scene, reveal);
  actionForm.draw(session, scene);
  deviceCard.draw(session, scene);
  deviceList.draw(scene);
  plots.draw(scene);
  grid.draw(scene);
  graph.draw(scene);
  drawGroups(scene);
  drawLog(picture.log);
  if (session.replay) editor?.postMessage({ kind: "moved", atMs: nowMs });
  hasNews = false;
  drawnAtMs = performance.now();
}

function frame(): void {
  requestAnimationFrame(frame);
  const clockMs = performance.now();
  if (replayBar.advance(clockMs)) hasNews = true;
  if (clockMs - drawnAtMs >= (hasNews ? REDRAW_MS_MIN : REDRAW_MS_MAX)) draw();
  graph.animate(session.loss || session.picture.ending ? Infinity : session.nowMs(clockMs));
}

(editor ? followEditorTheme : followBrowserTheme)(() => {
  palette = readPalette();
  draw();
});
subscriptionMenu.addEventListener("change", draw);
addEventListener("resize", () => (hasNews = true));
frame();
