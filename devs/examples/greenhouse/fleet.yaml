# Six beds share one water line, which has pressure for one pump at a time.
# Every board is a peer here, to show succession among them. Followers would have more room for code.
version: 1
fleet: greenhouse
interval: 1s
gateways: [pi.lan]
floors:
  water: { voters: [bed-1, bed-2, bed-3, tank, weather] }
kinds:
  bed:
    board: esp32_devkit_c
    program: bed.ts
    sensors:
      air: { driver: sht30, every: 5s }
      soil: { driver: analog, pin: 34, unit: "%", calibrate: [[0.82, 0], [0.35, 100]] }
    outputs:
      pump: { pin: 26, activeLow: true, floor: water, maxOn: 8s, rest: 20s }
    settings:
      dry: { default: 30, min: 10, max: 60 }
devices:
  bed-1: { kind: bed }
  bed-2: { kind: bed, settings: { dry: 40 } }
  bed-3: { kind: bed }
  bed-4: { kind: bed }
  bed-5: { kind: bed }
  bed-6: { kind: bed }
  tank: # no program: it only shares its readings
    board: esp32c3_supermini
    sensors:
      level: { driver: analog, pin: 3, unit: "%", calibrate: [[0, 0], [1, 100]] }
  weather:
    board: esp32c3_supermini
    sensors:
      outside: { driver: bme680, every: 10s }
