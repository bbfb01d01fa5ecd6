# The meter's chip fails, the meter dies, a load is cut off, and the gateway dies.
project: ../fleet.yaml
duration: 5m
events:
  - { at: 0s, sensor: meter, set: { power: 3000 } }
  - { at: 45s, sensor: meter, set: { power: fail } }
  - { at: 60s, sensor: meter, set: { power: 3000 } }
  - { at: 85s, crash: meter }
  - { at: 110s, start: meter }
  - { at: 150s, partition: [[boiler]] }
  - { at: 200s, heal: true }
  - { at: 215s, crash: gateway }
  - { at: 245s, start: gateway }
expect:
  - on 35s..45s boiler,heater
  - off 52s..60s boiler,heater,car,pool
  - on 75s..85s car,pool
  - off 94s..110s boiler,heater,car,pool
  - on 135s..150s boiler,heater
  - off 158s..200s boiler
  - on 190s..215s heater,car
  - off 223s..245s boiler,heater,car,pool
  - on 290s..5m boiler
  - pumps 0s..5m max=2
