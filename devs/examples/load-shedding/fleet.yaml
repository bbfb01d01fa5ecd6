# Four loads take turns, by priority, under a limit on the whole house's power.
# Try it with "systole sim scenarios/evening.yaml".
version: 1
fleet: house
interval: 2s
gateways: [gateway.lan] # the machine that runs "systole gateway"

floors:
  supply: { voters: [meter, boiler, heater], holders: 2 } # whatever the programs do, never three at once

kinds:
  load:
    board: esp32_devkit_c
    role: follower
    program: load.ts
    settings:
      enabled: true
      limit: { default: 6000, min: 1000, max: 9000, step: 100, unit: W }
      watts: { default: 2000, min: 0, max: 9000, unit: W } # what this load draws

devices:
  boiler:
    kind: load
    outputs:
      load: { pin: 26, floor: supply, minOn: 30s, maxOn: 2m, rest: 1m, priority: 3 }
    settings: { watts: 2000 }
  heater:
    kind: load
    outputs:
      load: { pin: 26, floor: supply, minOn: 30s, maxOn: 2m, rest: 1m, priority: 2 }
    settings: { watts: 1500 }
  car:
    kind: load
    outputs:
      load: { pin: 26, floor: supply, minOn: 30s, maxOn: 2m, rest: 1m, priority: 1 }
    settings: { watts: 2300 }
  pool:
    kind: load
    outputs:
      load: { pin: 26, floor: supply, minOn: 30s, maxOn: 2m, rest: 1m, priority: 0 }
    settings: { watts: 800 }
  meter:
    board: esp32c3_supermini
    role: follower
    sensors: # a transducer that gives 3 V at 9 kW
      power: { driver: ads1115, calibrate: [[0, 0], [3, 9000]], range: [-100, 12000], unit: W, class: power }

gateway:
  http: true # the web page and "systole status", for the gateway's own machine only
  # mqtt: { url: "mqtt://broker.lan", username: systole }
  # homeAssistant: true
