import type { Tone } from "../feed.js";
import { append, LOG_MAX, type LogEntry, type Picture } from "./picture.js";
import { listNames } from "./words.js";

/** Sixty-four boards that start together are one piece of news. */
const MERGE_WITHIN_MS = 1500;
const MERGE_LOOKBACK = 4;

/** Entries about different devices merge, so `text` must read well after one name and after several. */
export function log(picture: Picture, tone: Tone, subjects: string[], text: string): void {
  const recent = picture.log.slice(-MERGE_LOOKBACK).filter((entry) => picture.nowMs - entry.atMs <= MERGE_WITHIN_MS);
  const alike = recent.findLast((entry) => entry.text === text);
  // Merging past later news of the same device would put its story out of order.
  const since = alike ? recent.slice(recent.indexOf(alike)) : [];
  const isRetold = since.some((entry) => entry.subjects.some((name) => subjects.includes(name)));
  if (alike && subjects.length > 0 && !isRetold) {
    alike.subjects = [...alike.subjects, ...subjects];
  } else {
    const id = (picture.log.at(-1)?.id ?? 0) + 1;
    append(picture.log, { id, atMs: picture.nowMs, tone, subjects, text }, LOG_MAX);
  }
}

/** As `log`, but leaves out the devices of which the last entry has just said the same. */
export function logOnce(picture: Picture, tone: Tone, subjects: string[], text: string): void {
  const last = picture.log.at(-1);
  const told = last?.text === text && picture.nowMs - last.atMs <= MERGE_WITHIN_MS ? last.subjects : [];
  const untold = subjects.filter((name) => !told.includes(name));
  if (untold.length > 0) log(picture, tone, untold, text);
}

export function sentenceOf({ subjects, text }: LogEntry): string {
  return `${listNames(subjects)} ${text}`.trim().replace(/[^.?]$/u, "$&.");
}

export function quote(text: string): string {
  return `“${text}”`;
}
