# Two doors, a motion sensor and a siren. Arm it with "systole press siren arm".
# Try it with "systole sim scenarios/break-in.yaml".
version: 1
fleet: alarm
interval: 3s
gateways: [gateway.lan] # the machine that runs "systole gateway"

kinds:
  door: # no program: it only shares its reading
    board: esp32c3_supermini
    role: follower
    sensors: # the contact joins the pin to ground while the door is shut, and a 4.7 kΩ resistor pulls it to 3.3 V
      open: { driver: switch, pin: 4, latch: true, class: door }

devices:
  front: { kind: door }
  back: { kind: door }
  hall:
    board: esp32c3_supermini
    role: follower
    sensors:
      motion: { driver: switch, pin: 4, latch: true, class: motion }
  siren:
    board: esp32_devkit_c
    role: follower
    program: siren.ts
    sensors:
      state: { driver: custom } # 0 disarmed, 1 armed, 2 set off
    outputs:
      siren: { pin: 26, maxOn: 3m, rest: 10s }
    buttons: [arm, disarm]
    stored: { state: 0 }

gateway:
  http: true # the web page and "systole status", for the gateway's own machine only
  # mqtt: { url: "mqtt://broker.lan", username: systole }
  # homeAssistant: true
