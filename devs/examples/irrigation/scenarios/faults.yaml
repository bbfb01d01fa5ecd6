# While the beds are watered, one crashes, the tank is cut off, and the gateway dies.
project: ../fleet.yaml
date: 2027-07-01T04:00:00Z
duration: 6m
events:
  - { at: 0s, sensor: all, set: { soil: 20 } }
  - { at: 10s, sensor: tank, set: { water: 12 } }
  - { at: 50s, halt: bed-6 } # its valve stays open until the program is back
  - { at: 100s, partition: [[tank]] }
  - { at: 130s, heal: true }
  - { at: 135s, reboot: tank }
  - { at: 210s, crash: gateway }
  - { at: 260s, start: gateway }
expect:
  - on 45s..50s bed-6
  - off 57s..175s bed-6 # a restart does not shorten its rest
  - off 112s..130s bed-1..bed-6
  - count 135s..210s event=output on=true min=2
  - reading 170s..210s bed-1 of=tank.water is=12
  - off 222s..260s bed-1..bed-6
  - count 260s..6m event=output on=true min=2
  - pumps 0s..6m bed-1..bed-6 max=2
