# The loads take turns, until someone starts to cook.
project: ../fleet.yaml
duration: 6m
events:
  - { at: 0s, sensor: meter, set: { power: 5900 } } # nothing more fits
  - { at: 40s, sensor: meter, set: { power: 3000 } }
  - { at: 190s, sensor: meter, set: { power: 7000 } }
  - { at: 198s, sensor: meter, set: { power: 5900 } } # the pool has gone
  - { at: 240s, setting: car, set: { enabled: false } }
  - { at: 240s, setting: heater, set: { enabled: false } }
  - { at: 240s, setting: pool, set: { enabled: false } }
  - { at: 280s, sensor: meter, set: { power: 3000 } }
  - { at: 292s, setting: boiler, set: { enabled: false } }
expect:
  - off 0s..40s boiler,heater,car,pool
  - on 52s..160s boiler,heater
  - off 40s..160s car,pool
  - on 175s..190s car,pool
  - off 200s..6m pool
  - on 190s..240s car
  - off 245s..6m car,heater
  - on 290s..312s boiler # its least run
  - off 322s..6m boiler
  - pumps 0s..6m boiler,heater,car,pool max=2
