// Fleet files, scenarios and hosts must agree on these: members with different leases share no floor.
export const DEFAULT_INTERVAL_MS = 1000;
export const LEASE_INTERVALS = 7;
