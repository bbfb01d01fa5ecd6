# Six beds are watered from 06:00, two at a time, and never from an empty tank.
# Try it with "systole sim scenarios/morning.yaml".
version: 1
fleet: irrigation
interval: 3s
timezone: Europe/Berlin
gateways: [gateway.lan] # the machine that runs "systole gateway"

floors:
  water: { voters: [bed-1, bed-2, tank], holders: 2 } # the pressure is enough for two valves

kinds:
  bed:
    board: esp32_devkit_c
    role: follower
    program: bed.ts
    sensors:
      soil:
        { driver: analog, pin: 34, unit: "%", class: moisture, calibrate: [[0.72, 0], [0.3, 100]], range: [-5, 105] }
    outputs:
      valve: { pin: 26, floor: water, minOn: 20s, maxOn: 1m, rest: 2m } # it waters, and lets that soak in
    settings:
      mode: { choices: [auto, eco, closed], default: auto }
      dry: { default: 40, min: 10, max: 80, step: 5, unit: "%" }
    buttons: [flush]

devices:
  bed-1: { kind: bed }
  bed-2: { kind: bed }
  bed-3: { kind: bed }
  bed-4: { kind: bed }
  bed-5: { kind: bed }
  bed-6: # seedlings go first
    kind: bed
    outputs:
      valve: { pin: 26, floor: water, minOn: 20s, maxOn: 1m, rest: 2m, priority: 1 }
  tank:
    board: esp32c3_supermini
    role: follower
    sensors:
      level: { driver: rcwl9620, unit: "%", calibrate: [[20, 100], [120, 0]], range: [-5, 105] } # cm down to the water
      water: { driver: counter, pin: 10, activeLow: true, each: 0.5, unit: L, class: water }

gateway:
  http: true # the web page and "systole status", for the gateway's own machine only
  # mqtt: { url: "mqtt://broker.lan", username: systole }
  # homeAssistant: true
