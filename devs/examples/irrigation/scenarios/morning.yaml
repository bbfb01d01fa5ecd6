# The clocks went forward this night, so 06:00 comes one minute in.
project: ../fleet.yaml
date: 2027-03-28T03:59:00Z
duration: 5m
events:
  - { at: 0s, sensor: all, set: { soil: 20 } }
  - { at: 0s, sensor: bed-4, set: { soil: 35 } } # dry, but not for eco
  - { at: 20s, setting: bed-4, set: { mode: eco } }
  - { at: 20s, setting: bed-5, set: { mode: closed } }
  - { at: 70s, pin: tank, set: { 10: 2Hz } }
  - { at: 109900ms, pin: tank, set: { 10: 1 } }
  - { at: 150s, sensor: all, set: { soil: 60 } }
  - { at: 180s, press: bed-5, button: flush }
  - { at: 240s, sensor: bed-4, set: { soil: 10 } }
  - { at: 270s, sensor: tank, set: { level: 5 } }
expect:
  - off 0s..60s bed-1..bed-6
  - on 72s..120s bed-6
  - pumps 60s..150s bed-1..bed-3,bed-6 max=2
  - count 60s..80s event=output on=true min=2 max=2
  - off 0s..180s bed-4,bed-5
  - reading 120s..5m bed-1 of=tank.water is=40
  - on 192s..198s bed-5
  - off 218s..5m bed-1..bed-3,bed-5,bed-6
  - on 255s..270s bed-4
  - off 280s..5m bed-4
