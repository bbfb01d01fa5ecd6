version: 1
fleet: garden
interval: 500ms
gateways: [127.0.0.1]
kinds:
  bed:
    board: esp32c3_supermini
    program: bed.ts
    sensors:
      soil: { driver: analog, pin: 3, unit: "%", calibrate: [[0, 0], [1, 100]] }
      gate: { driver: switch, pin: 5 }
    outputs:
      pump: { pin: 4 }
    settings:
      dry: { default: 30, min: 10, max: 60 }
      mode: { choices: [eco, boost], default: eco }
    buttons: [flush]
devices:
  bed-1: { kind: bed }
  bed-2: { kind: bed }
