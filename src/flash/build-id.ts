// A board gives its build's id as its program's version. So a gateway can tell what differs from another build, even
// one that it has never been handed.

/** Each part is a digest. Of a board that cannot be updated over the air, only `program` is known. */
export interface BuildParts {
  program: string;
  provision?: string;
  /** All that only a cable can change: the hardware, the link, the gateways and Wi-Fi. */
  cable?: string;
  /** The floors' terms, and which outputs they guard. */
  floors?: string;
}

export const BUILD_ID_LENGTH = 29;
export const BUILD_ID = /^([0-9a-f]{8})\+([0-9a-f]{8})([0-9a-f]{4})([0-9a-f]{8})$/;

export function partsOfBuild(id: string): BuildParts {
  const [, program = id, provision, cable, floors] = BUILD_ID.exec(id) ?? [];
  return { program, provision, cable, floors };
}

export function buildId({ program, provision, cable, floors }: Required<BuildParts>): string {
  return `${program.slice(0, 8)}+${provision.slice(0, 8)}${cable.slice(0, 4)}${floors.slice(0, 8)}`;
}

/** Why a board that runs one build is not up to date with another. It is empty if it is. */
export function differences(runs: string, wanted: string): string[] {
  const [old, next] = [runs, wanted].map(partsOfBuild);
  if (old.provision === undefined) return ["it was flashed before Systole could update boards"];
  return [
    old.program !== next.program && "its program has changed",
    old.cable !== next.cable && "its board, link, gateways or Wi-Fi have changed",
    old.floors !== next.floors && "its floors have changed",
    old.provision !== next.provision && old.floors === next.floors && "its part of the fleet file has changed",
  ].filter((reason) => reason !== false);
}
